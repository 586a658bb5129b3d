"""Queries that run when they are read, and the steps that make further ones from them."""

import html
import shutil
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, Unpack

from trawl import _native
from trawl._errors import Error, error_for
from trawl._frames import FrameSource, read_batches, read_table
from trawl._result import Result, Row
from trawl._steps import (
    ColumnName,
    Expression,
    Expressions,
    HybridOptions,
    JoinType,
    Parameters,
    TextColumns,
    TextOptions,
    VectorOptions,
    Vectors,
)

if TYPE_CHECKING:
    import pyarrow

_SHOWN_ROWS = 10


class Relation(FrameSource):
    """What `sql()` and `table()` return. Any number of threads can read it, any number of times.

    Its steps return new relations. They check their names and types at once, and read no rows. An
    expression is the name of a column, or else SQL, whose `?` or `$1` take the `parameters`.
    """

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self._describe()]

    @property
    def types(self) -> list[str]:
        """Each column's type as SQL spells it."""
        return [sql_type for _, sql_type in self._describe()]

    def select(
        self, /, *items: Expressions, parameters: Parameters | None = None, **named: Expression
    ) -> "Relation":
        """These columns, as in `select("id", "a + b AS sum", half="a / 2")`."""
        return Query(self._plan().select(items, named, parameters))

    def filter(self, condition: Expression, parameters: Parameters | None = None) -> "Relation":
        """The rows for which the condition is true."""
        return Query(self._plan().filter(condition, parameters))

    def group_by(self, /, *keys: Expressions, **named: Expression) -> "GroupedRelation":
        """Groups for `agg`. With no keys, all rows are one group."""
        return GroupedRelation(self._plan().group_by(keys, named))

    def order_by(self, *keys: Expressions, parameters: Parameters | None = None) -> "Relation":
        """Sorts by keys such as `"year DESC NULLS LAST"` and `col("year").desc()`."""
        return Query(self._plan().order_by(keys, parameters))

    def limit(self, n: int | None, offset: int = 0) -> "Relation":
        """At most `n` rows after the first `offset`. For a search with no `k`, this is its `k`."""
        return Query(self._plan().limit(n, offset))

    def alias(self, name: str) -> "Relation":
        """Gives the name by which later expressions qualify the columns."""
        return Query(self._plan().alias(name))

    def join(
        self,
        other: "Relation",
        on: Expression | Sequence[str],
        how: JoinType = "inner",
        parameters: Parameters | None = None,
    ) -> "Relation":
        """Joins on a condition, or on the columns of these names in both. `[]` pairs all rows."""
        if isinstance(on, str | ColumnName):
            return Query(self._plan().join(_plan_of(other), on, how, parameters))
        if parameters:
            raise error_for("42P02", "a join on a list of columns takes no parameters")
        return Query(self._plan().join_using(_plan_of(other), on, how))

    def union(self, other: "Relation", *, distinct: bool = False) -> "Relation":
        """The rows of both, with their columns matched by position."""
        return Query(self._plan().union(_plan_of(other), bool(distinct)))

    def take(
        self,
        rows: Iterable[SupportsIndex],
        *,
        by: Literal["position", "address", "row_id"] = "position",
    ) -> "Relation":
        """The rows at these positions, or with this `_row_offset` or `_row_id`, in the order asked.

        A number that no row has gives none.
        """
        return Query(self._plan().take(rows, by))

    def search(
        self, columns: TextColumns, text: str, k: int | None = None, **options: Unpack[TextOptions]
    ) -> "Relation":
        """The rows that have any of the words, best first, with their BM25 `_score`."""
        return Query(self._plan().search(columns, text, {"k": k, **options}))

    def nearest(
        self, column: str, query: Vectors, k: int | None = None, **options: Unpack[VectorOptions]
    ) -> "Relation":
        """The rows nearest first, with their `_distance`.

        A list of queries is a batch: each has `k` hits, which `query_index` tells apart. A column
        of lists of vectors is ranked by maxsim, as `_score`.
        """
        return Query(self._plan().nearest(column, query, {"k": k, **options}))

    def hybrid(
        self,
        text_columns: TextColumns,
        text: str,
        vector_column: str,
        vector: Vectors,
        k: int | None = None,
        **options: Unpack[HybridOptions],
    ) -> "Relation":
        """The reciprocal-rank fusion of `search` and `nearest`, best first, with its `_score`."""
        keywords = {"k": k, **options}
        return Query(self._plan().hybrid(text_columns, text, vector_column, vector, keywords))

    def read_binary(
        self, column: str, descriptor: Mapping[str, Any], offset: int = 0, length: int | None = None
    ) -> bytes:
        """The value, or a part of it, that the option `descriptors` gave a descriptor for."""
        return self._plan().read_binary(column, descriptor, offset, length)

    def fetchall(self) -> list[Row]:
        return self._open().fetch(None)

    def fetchone(self) -> Row | None:
        """The first row."""
        return next(iter(self), None)

    def to_batches(self, batch_size: int, strict: bool = True) -> Iterator["pyarrow.RecordBatch"]:
        """Streams batches of at most so many rows. If `strict`, only the last has fewer."""
        return read_batches(self._plan().to_batches(batch_size, bool(strict)))

    def explain(self, *, analyze: bool = False) -> str:
        """The plan. With `analyze`, runs the query and adds each operator's rows and time."""
        return self._plan().explain(bool(analyze))

    def serialize(self) -> bytes:
        """The plan as bytes, for `deserialize()` in any process. They hold no table's rows."""
        return self._plan().serialize()

    def show(self, rows: int = _SHOWN_ROWS) -> None:
        """Prints the first rows as a table."""
        print(self._preview(rows).to_text(shutil.get_terminal_size().columns))

    @abstractmethod
    def __arrow_c_schema__(self) -> object: ...

    def __iter__(self) -> Iterator[Row]:
        return Result(self._open())

    def __repr__(self) -> str:
        try:
            return self._preview(_SHOWN_ROWS).to_text(shutil.get_terminal_size().columns)
        except Error as error:
            return self._summary(error)

    def _repr_html_(self) -> str:
        try:
            return self._preview(_SHOWN_ROWS).to_html()
        except Error as error:
            return f"<pre>{html.escape(self._summary(error))}</pre>"

    def _summary(self, error: Error) -> str:
        columns = ", ".join(map(" ".join, self._describe()))
        return f"<trawl.Relation {columns!r}, which cannot be read: {error.message!r}>"

    @abstractmethod
    def _describe(self) -> list[tuple[str, str]]: ...

    @abstractmethod
    def _plan(self) -> _native.Relation: ...

    @abstractmethod
    def _preview(self, rows: int) -> _native.Preview: ...


def _plan_of(other: object) -> _native.Relation:
    if not isinstance(other, Relation):
        message = f"the other relation must be a trawl.Relation, not {type(other).__name__}"
        raise error_for("42804", message)
    return other._plan()


class GroupedRelation:
    """What `group_by()` returns."""

    def __init__(self, groups: _native.GroupedRelation) -> None:
        self._groups = groups

    def agg(
        self, /, *aggregates: Expressions, parameters: Parameters | None = None, **named: Expression
    ) -> Relation:
        """A row for each group: its keys, then aggregates such as `n="count(*)"`."""
        return Query(self._groups.agg(aggregates, named, parameters))


class Query(Relation):
    """Runs anew at each read, on the tables as they are then."""

    def __init__(self, query: _native.Relation) -> None:
        self._query = query

    def __arrow_c_schema__(self) -> object:
        return self._query.schema()

    def _describe(self) -> list[tuple[str, str]]:
        return self._query.columns()

    def _plan(self) -> _native.Relation:
        return self._query

    def _preview(self, rows: int) -> _native.Preview:
        return self._query.preview(rows)

    def _open(self) -> _native.Reader:
        return self._query.execute()


class FinishedStatement(Relation):
    """Keeps the few rows, if any, of a statement that ran at once, such as DESCRIBE."""

    def __init__(self, reader: _native.Reader) -> None:
        self._reader = reader
        self._rows = reader.peek()
        self._table: pyarrow.Table | None = None

    def fetchall(self) -> list[Row]:
        return list(self._rows)

    def to_arrow(self) -> "pyarrow.Table":
        if self._table is None:
            self._table = read_table(self._reader)
        return self._table

    def __arrow_c_schema__(self) -> object:
        return self.to_arrow().schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    def _describe(self) -> list[tuple[str, str]]:
        return self._reader.columns()

    def _plan(self) -> _native.Relation:
        raise error_for("0A000", "only a query has a plan; this statement has run already")

    def _preview(self, rows: int) -> _native.Preview:
        cells = [[None if cell is None else str(cell) for cell in row] for row in self._rows[:rows]]
        return _native.Preview.of_rows(self._reader, cells, len(self._rows) > rows)

    def _open(self) -> _native.Reader:
        return self._reader
