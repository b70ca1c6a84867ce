"""What all users' memories share: the database, the models, and a cache of recent users' indexes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import sqlalchemy as sa

from memroute.memory.index import UserIndex
from memroute.memory.rows import UserRows
from memroute.models.shelf import Models
from memroute.settings import MemorySettings
from memroute.store.database import Database

USERS_CACHED = 256


@dataclass
class Bank:
    """`prepare` and `check` make sure that the stored vectors are this process's embedder's."""

    database: Database
    models: Models
    settings: MemorySettings
    prepare: Callable[[], None]
    check: Callable[[sa.Connection], object]
    _indexes: OrderedDict[str, UserIndex] = field(default_factory=OrderedDict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def index(self, key: str) -> Iterator[UserIndex]:
        """This user's index, caught up. No other thread uses it while the block runs."""
        self.prepare()
        with self._lock:
            index = self._indexes[key] = self._indexes.get(key) or UserIndex()
            self._indexes.move_to_end(key)
            while len(self._indexes) > USERS_CACHED:
                self._indexes.popitem(last=False)
        with index.lock:
            with self.database.read() as connection:
                self.check(connection)
                index.catch_up(UserRows(connection, key))
            yield index

    @contextmanager
    def reading(self, key: str) -> Iterator[UserRows]:
        with self.database.read() as connection:
            yield UserRows(connection, key)

    @contextmanager
    def writing(self, key: str) -> Iterator[UserRows]:
        """A transaction that may store vectors."""
        self.prepare()
        with self.database.write() as connection:
            self.check(connection)
            yield UserRows(connection, key)

    def drop(self, key: str) -> None:
        with self._lock:
            self._indexes.pop(key, None)
