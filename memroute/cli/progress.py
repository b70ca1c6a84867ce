"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_QUIET_SECONDS = 0.5  # quick work shows nothing
_LINE_EVERY_SECONDS = 10


class _Display:
    def __init__(self) -> None:
        self._stage, self._since = "", 0.0
        self._bar: Progress | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self._stage or done >= total:
            self.clear()
            self._stage, self._since = stage if done < total else "", now
        if done >= total:
            return
        if not sys.stderr.isatty():
            if now - self._since > _LINE_EVERY_SECONDS:
                print(f"{stage}: {done / total:.0%}", file=sys.stderr)
                self._since = now
        elif self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)
        elif done == 0 or now - self._since > _QUIET_SECONDS:
            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                TimeElapsedColumn(),
            )
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(stage, completed=done, total=total if done else None)
            self._bar.start()

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None


@contextmanager
def shown_progress() -> Iterator[Callable[[str, int, int], None]]:
    display = _Display()
    try:
        yield display
    finally:
        display.clear()
