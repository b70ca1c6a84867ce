"""MLflow's own interface, on loopback."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from memroute.errors import InputError, MemrouteError

HOST = "127.0.0.1"


def serve_dashboard(local_uri: str, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. A tracking server has a dashboard of its own, which is only named."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or local_uri
    if uri.startswith(("http://", "https://")):
        ready(uri)
        return
    if _is_open(port):
        raise InputError(f"Port {port} is in use. Choose another with --port.")
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", uri, "--no-serve-artifacts", "--uvicorn-opts", "--log-level warning"]
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_LOGGING_LEVEL": "ERROR"}
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, env=quiet | dict(os.environ), stdout=log, stderr=log) as server,
    ):
        try:
            while not _is_open(port):
                if server.poll() is not None:
                    log.seek(0)
                    raise MemrouteError(f"MLflow's server did not start:\n{log.read()[-1000:]}")
                time.sleep(0.2)
            ready(f"http://{HOST}:{port}/#/experiments")
            server.wait()
        finally:
            server.terminate()


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
