"""PEP 249's description of a column, its type objects and its constructors of values."""

import datetime
from typing import NamedTuple


class Column(NamedTuple):
    """One entry of `description`."""

    name: str
    type_code: str
    """The type as SQL spells it. It also equals the type object of its kind, such as NUMBER."""
    display_size: None = None
    internal_size: None = None
    precision: int | None = None
    scale: int | None = None
    null_ok: None = None


def describe(name: str, sql_type: str) -> Column:
    if sql_type.startswith("DECIMAL(") and sql_type.endswith(")"):
        precision, scale = sql_type.removeprefix("DECIMAL(").removesuffix(")").split(",")
        return Column(name, sql_type, precision=int(precision), scale=int(scale))
    return Column(name, sql_type)


class TypeKind:
    """Equal to the type code of every SQL type of one kind."""

    def __init__(self, *prefixes: str) -> None:
        self._prefixes = prefixes

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return other.startswith(self._prefixes) and not other.endswith("]")
        return other is self

    def __hash__(self) -> int:
        return hash(self._prefixes)


STRING = TypeKind("TEXT")
BINARY = TypeKind("BYTEA")
NUMBER = TypeKind(
    *("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT"),
    *("FLOAT16", "REAL", "DOUBLE", "DECIMAL"),
)
DATETIME = TypeKind("DATE", "TIME", "INTERVAL")
ROWID = TypeKind()

Binary = bytes
Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime


def TimestampFromTicks(ticks: float) -> datetime.datetime:  # noqa: N802
    """The local date and time, so many seconds after the start of 1970."""
    return datetime.datetime.fromtimestamp(ticks)


def DateFromTicks(ticks: float) -> datetime.date:  # noqa: N802
    return TimestampFromTicks(ticks).date()


def TimeFromTicks(ticks: float) -> datetime.time:  # noqa: N802
    return TimestampFromTicks(ticks).time()
