"""The types of the arguments of a relation's steps. docs/dataframes.md describes the options."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, TypedDict

Parameters = Sequence[object]


class ColumnName:
    """What `col()` returns."""

    __slots__ = ("descending", "name")

    def __init__(self, name: str, *, descending: bool = False) -> None:
        self.name = name
        self.descending = descending

    def desc(self) -> "ColumnName":
        """The column as a descending key of `order_by`."""
        return ColumnName(self.name, descending=True)

    def __repr__(self) -> str:
        return f"trawl.col({self.name!r})" + (".desc()" if self.descending else "")


def col(name: str) -> ColumnName:
    """A column's name that is never parsed as SQL, even if no column has it."""
    return ColumnName(name)


class SupportsArray(Protocol):
    """An array of NumPy, Arrow, pandas or Polars."""

    def __array__(self) -> Any: ...


Expression = str | ColumnName
Expressions = Expression | list[str] | list[Expression] | tuple[Expression, ...]
TextColumns = str | Sequence[str] | Mapping[str, float]
Vectors = Sequence[Any] | SupportsArray
JoinType = Literal["inner", "left", "right", "full", "semi", "anti"]
Metric = Literal["l2", "cosine", "dot"]
TextMatch = Literal["any", "all", "phrase", "websearch", "parse"]


class ReadOptions(TypedDict, total=False):
    use_index: bool | None
    files: Sequence[str | os.PathLike[str]] | None
    metadata_columns: Sequence[str] | None
    include_deleted: bool
    materialization: Literal["auto", "early", "late"]
    descriptors: Sequence[str] | None


class _SearchOptions(ReadOptions, total=False):
    prefilter: bool
    fast_search: bool | None
    segments: Sequence[str] | None


class TextOptions(_SearchOptions, total=False):
    match: TextMatch


class _IndexedVectorOptions(_SearchOptions, total=False):
    metric: Metric | None
    nprobes: int | None
    refine_factor: int | None


class VectorOptions(_IndexedVectorOptions, total=False):
    distance_range: tuple[float | None, float | None] | None


class HybridOptions(TextOptions, _IndexedVectorOptions, total=False):
    depth: int | None
