"""An embeddable SQL engine that searches, joins and aggregates Parquet files where they lie.

>>> import trawl
>>> trawl.connect().execute("SELECT $1 + 1", [41]).fetchall()
[(42,)]
"""

import contextlib
import importlib
from types import ModuleType

# The first SQLite to be loaded serves the whole process. Python's should win over a wheel's copy.
with contextlib.suppress(ImportError):
    importlib.import_module("_sqlite3")

try:
    from trawl import _native
except ImportError:
    # The engine looks for Arrow's libraries in a pyarrow folder beside this one. Where pyarrow is
    # installed elsewhere, importing it loads them.
    import pyarrow.parquet  # noqa: F401

    from trawl import _native

from trawl._connection import Connection, Cursor, connect
from trawl._errors import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
)
from trawl._relation import GroupedRelation, Relation
from trawl._result import Result
from trawl._steps import ColumnName, col
from trawl._types import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Column,
    Date,
    DateFromTicks,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
)

__version__: str = _native.version()

apilevel = "2.0"
threadsafety = 2  # threads may share the module and connections, but not cursors
paramstyle = "qmark"  # $1 works too


def __getattr__(name: str) -> ModuleType:
    """`trawl.spark` is imported at its first use, since PySpark is optional and slow to load."""
    if name != "spark":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module("trawl.spark")


__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Column",
    "ColumnName",
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "GroupedRelation",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Relation",
    "Result",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "__version__",
    "apilevel",
    "col",
    "connect",
    "paramstyle",
    "threadsafety",
]
