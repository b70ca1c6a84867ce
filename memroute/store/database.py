"""Connections, transactions and the head row."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from memroute.errors import StoreError
from memroute.store import schema

WRITER_WAIT_SECONDS = 120


@dataclass(frozen=True)
class Head:
    """What is current. Every write of facts or documents raises `revision`."""

    revision: int
    embedder: str | None
    checkpoint: str | None
    calibration: int | None


def read_head(connection: sa.Connection) -> Head:
    return Head(*connection.execute(_HEAD).one()[1:])


def set_head(connection: sa.Connection, **values: object) -> None:
    connection.execute(schema.head.update().values(**values))


_HEAD = sa.select(schema.head)


class Database:
    def __init__(self, file: Path | None) -> None:
        """Open or create the database in `file`. With no file it is empty and lasts as long as this object."""
        self.name = str(file or "the database")
        url = sa.URL.create("sqlite", database=str(file) if file else None)
        self._engine = _engine(url, WRITER_WAIT_SECONDS, "FULL")
        self._hasty = _engine(url, 0.01, "NORMAL") if file else self._engine
        if not self._is_current():
            self._migrate(file)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A transaction that sees one state of the database."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """The one writing transaction. It waits for its turn, and is on disk when it ends."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def jot(self) -> Iterator[sa.Connection]:
        """A write that must not hold up an answer: it fails if another is under way, and is not synced."""
        with self._transaction("BEGIN IMMEDIATE", engine=self._hasty) as connection:
            yield connection

    def head(self) -> Head:
        with self._transaction() as connection:
            return read_head(connection)

    def scrub(self) -> None:
        """Leave no trace of deleted rows: rewrite the file, and empty the write-ahead log."""
        deadline = time.monotonic() + WRITER_WAIT_SECONDS
        with self._transaction("VACUUM") as connection:
            # SQLite waits for readers, but gives up at once if another checkpoint is under way.
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                if time.monotonic() > deadline:
                    raise StoreError(
                        f"The rows are deleted, but a reader keeps their bytes in {self.name}. Erase again."
                    )
                time.sleep(0.02)

    def close(self) -> None:
        self._engine.dispose()
        self._hasty.dispose()

    @contextmanager
    def _transaction(self, *opening: str, engine: sa.Engine | None = None) -> Iterator[sa.Connection]:
        try:
            with (engine or self._engine).begin() as connection:
                for statement in opening:
                    connection.exec_driver_sql(statement)
                yield connection
        except sa.exc.DatabaseError as error:
            raise StoreError(f"Cannot use {self.name}: {error.orig}. Nothing was changed.") from error

    def _is_current(self) -> bool:
        with self.read() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return False
            version = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if version > schema.SCHEMA_VERSION:
            raise StoreError(f"{self.name} was written by a newer memroute. Upgrade memroute to open it.")
        return bool(version == schema.SCHEMA_VERSION)

    def _migrate(self, file: Path | None) -> None:
        from alembic import command
        from alembic.config import Config

        if file:
            # SQLite does not wait for other connections when it changes the journal mode.
            with FileLock(f"{file}.lock"), self._transaction("PRAGMA journal_mode=WAL"):
                pass
        config = Config()
        config.set_main_option("script_location", "memroute.store:migrations")
        with self.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _engine(url: sa.URL, wait_seconds: float, synchronous: str) -> sa.Engine:
    def configure(connection: sqlite3.Connection, _record: Any) -> None:
        connection.isolation_level = None  # transactions begin where this module says so
        connection.execute("PRAGMA secure_delete=ON")
        connection.execute(f"PRAGMA synchronous={synchronous}")

    engine = sa.create_engine(url, connect_args={"timeout": wait_seconds}, hide_parameters=True)
    sa.event.listen(engine, "connect", configure)
    return engine
