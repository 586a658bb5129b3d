"""The rows of one execution, which are read once."""

from typing import Any, Self

from trawl import _native
from trawl._errors import error_for
from trawl._frames import FrameSource
from trawl._types import Column, describe

Row = tuple[Any, ...]


class Closable:
    """Closed at the end of a `with` block, and of no use afterwards."""

    _is_closed = False

    def close(self) -> None:
        self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_open(self) -> None:
        if self._is_closed:
            raise error_for("08003", f"the {type(self).__name__.lower()} is closed")


class Result(FrameSource, Closable):
    """What a statement gave. Rows are computed as they are fetched, so a fetch can fail."""

    arraysize: int = 1
    """How many rows `fetchmany` returns by default."""

    def __init__(self, reader: _native.Reader | None, rowcount: int = -1) -> None:
        self._reader = reader
        self._rowcount = rowcount

    @property
    def description(self) -> list[Column] | None:
        """The columns, or None for a statement that returns no rows."""
        columns = self._reader.columns() if self._reader else []
        return [describe(*column) for column in columns] or None

    @property
    def rowcount(self) -> int:
        """How many rows the statement wrote, or -1 if it is not one that writes."""
        return self._rowcount

    def fetchone(self) -> Row | None:
        rows = self._open().fetch(1)
        return rows[0] if rows else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        size = self.arraysize if size is None else size
        if size < 0:
            raise error_for("22023", f"cannot fetch {size} rows")
        return self._open().fetch(size)

    def fetchall(self) -> list[Row]:
        return self._open().fetch(None)

    def close(self) -> None:
        """Stops the query. Dropping the result does the same."""
        self._reader = None
        super().close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        if (row := self.fetchone()) is None:
            raise StopIteration
        return row

    def _open(self) -> _native.Reader:
        self._require_open()
        if self._reader is None:
            raise error_for("24000", "there are no rows to fetch: no query has been executed")
        return self._reader
