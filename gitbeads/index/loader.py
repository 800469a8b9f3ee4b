"""Inserting many rows on a second thread, while the first works out the next ones."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain

from gitbeads.index.database import Database

#: The full-text tables write a segment for each statement, and few large ones merge soonest.
_BATCH, _LARGE_BATCH = 512, 2048
#: SQLite's limit on the parameters of a statement.
_MOST_VALUES = 32766

Rows = dict[str, list[tuple[object, ...]]]


class Loader:
    """SQLite lets go of Python's lock for each statement, so the rows go in few and large ones.

    Nothing else may use the database between `add` and `drain`.
    """

    def __init__(self, db: Database, expected: int) -> None:
        self._db = db
        self._pool = ThreadPoolExecutor(1)
        self._running: Future[None] | None = None
        self._rows: Rows = {}
        self._issues = 0
        self._batch = _LARGE_BATCH if expected > 20 * _LARGE_BATCH else _BATCH

    def add(self, into: str, row: tuple[object, ...]) -> None:
        """`into` is a table, with any list of columns."""
        self._rows.setdefault(into, []).append(row)

    def end_issue(self) -> None:
        self._issues += 1
        if self._issues == self._batch:
            self._wait()
            self._running = self._pool.submit(self._insert, self._take())

    def drain(self) -> None:
        self._wait()
        self._insert(self._take())

    def close(self) -> None:
        self._pool.shutdown()

    def _take(self) -> Rows:
        rows, self._rows, self._issues = self._rows, {}, 0
        return rows

    def _wait(self) -> None:
        running, self._running = self._running, None
        if running:
            running.result()

    def _insert(self, tables: Rows) -> None:
        for into, rows in tables.items():
            places = f"({', '.join('?' * len(rows[0]))})"
            most = _MOST_VALUES // len(rows[0])
            while rows:
                # In powers of two, as each length is a statement to compile and to keep in memory.
                count = 1 << min(len(rows), most).bit_length() - 1
                some, rows = rows[:count], rows[count:]
                values = ", ".join([places] * count)
                self._db.execute(f"INSERT INTO {into} VALUES {values}", [*chain(*some)])
