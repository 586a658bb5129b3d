"""Queries that run when they are read."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from trawl import _native
from trawl._errors import error_for
from trawl._frames import FrameSource, read_table
from trawl._result import Result, Row

if TYPE_CHECKING:
    import pyarrow

_HAS_NO_PLAN = "only a query has a plan; this statement has run already"


class Relation(FrameSource):
    """What `sql()` returns. It can be read any number of times, and by any number of threads."""

    def __init__(self, columns: list[tuple[str, str]]) -> None:
        self._columns = columns

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self._columns]

    @property
    def types(self) -> list[str]:
        """Each column's type as SQL spells it."""
        return [sql_type for _, sql_type in self._columns]

    def fetchall(self) -> list[Row]:
        return self._open().fetch(None)

    def fetchone(self) -> Row | None:
        """The first row."""
        return next(iter(self), None)

    @abstractmethod
    def explain(self, *, analyze: bool = False) -> str:
        """The plan. With `analyze`, runs the query and adds each operator's rows and time."""

    @abstractmethod
    def serialize(self) -> bytes:
        """The plan as bytes, for `deserialize()` in any process. They hold no table's rows."""

    @abstractmethod
    def __arrow_c_schema__(self) -> object: ...

    def __iter__(self) -> Iterator[Row]:
        return Result(self._open())

    def __repr__(self) -> str:
        return f"<trawl.Relation ({', '.join(map(' '.join, self._columns))})>"


class Query(Relation):
    """Runs anew at each read, on the tables as they are then."""

    def __init__(self, query: _native.Relation) -> None:
        super().__init__(query.columns())
        self._query = query

    def explain(self, *, analyze: bool = False) -> str:
        return self._query.explain(bool(analyze))

    def serialize(self) -> bytes:
        return self._query.serialize()

    def __arrow_c_schema__(self) -> object:
        return self._query.schema()

    def _open(self) -> _native.Reader:
        return self._query.execute()


class FinishedStatement(Relation):
    """Keeps the few rows, if any, of a statement that ran at once, such as DESCRIBE."""

    def __init__(self, reader: _native.Reader) -> None:
        super().__init__(reader.columns())
        self._reader = reader
        self._rows = reader.peek()
        self._table: pyarrow.Table | None = None

    def fetchall(self) -> list[Row]:
        return list(self._rows)

    def to_arrow(self) -> "pyarrow.Table":
        if self._table is None:
            self._table = read_table(self._reader)
        return self._table

    def explain(self, *, analyze: bool = False) -> str:
        raise error_for("0A000", _HAS_NO_PLAN)

    def serialize(self) -> bytes:
        raise error_for("0A000", _HAS_NO_PLAN)

    def __arrow_c_schema__(self) -> object:
        return self.to_arrow().schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    def _open(self) -> _native.Reader:
        return self._reader
