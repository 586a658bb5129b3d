"""Connections and cursors."""

import os
from collections.abc import Iterable
from typing import Self, Unpack

from trawl import _errors, _frames, _native
from trawl._errors import error_for
from trawl._frames import ArrowStreamable
from trawl._relation import FinishedStatement, Query, Relation
from trawl._result import Closable, Result
from trawl._steps import Parameters, ReadOptions

Setting = str | int | float | bool | os.PathLike[str]


def connect(warehouse: str | os.PathLike[str] | None = None, **settings: Setting) -> "Connection":
    """Opens a database: a warehouse folder, made at the first write, or else one in memory.

    Keywords are settings, as in `connect(threads=4, memory_limit="2GB")`.
    """
    folder = None if warehouse is None else os.fsencode(warehouse)
    texts = [(name, _setting_text(value)) for name, value in settings.items()]
    return Connection(_native.connect(folder, texts))


def _setting_text(value: Setting) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _checked_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise error_for("42804", f"{what} must be a str, not {type(text).__name__}")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise error_for("22021", f"{what} holds a lone surrogate") from None
    return text


class _Session:
    """What connections and cursors have in common: settings and registered names of their own."""

    _session: _native.Connection

    def sql(self, sql: str, parameters: Parameters | None = None) -> Relation:
        """Checks a query, which runs when it is read. Any other statement runs at once."""
        outcome = self._session.sql(_checked_text(sql, "the SQL"), parameters)
        if isinstance(outcome, _native.Relation):
            return Query(outcome)
        return FinishedStatement(outcome)

    def table(self, name: str, **options: Unpack[ReadOptions]) -> Relation:
        """All of a table or view, named as `t`, `schema.t` or `catalog.schema.t`."""
        return Query(self._session.table(name, options))

    @property
    def in_transaction(self) -> bool:
        """Whether `BEGIN READ ONLY` is in force. A cursor's is apart from its connection's."""
        return self._session.in_transaction()

    def commit(self) -> None:
        """Ends `BEGIN READ ONLY`, if it is in force. Any other statement commits by itself."""
        if self.in_transaction:
            self._execute("COMMIT", None)

    def rollback(self) -> None:
        """The same as `commit`, since a transaction writes nothing."""
        self.commit()

    def deserialize(self, plan: bytes | bytearray | memoryview) -> Relation:
        """The query that `Relation.serialize()` wrote, over the tables that are found here."""
        if not isinstance(plan, bytes | bytearray | memoryview):
            raise error_for("42804", f"the plan must be bytes, not {type(plan).__name__}")
        return Query(self._session.deserialize(bytes(plan)))

    def register(self, name: str, frame: ArrowStreamable) -> None:
        """Makes an Arrow, pandas or Polars frame, or any Arrow stream, readable as a table."""
        _frames.register(self._session, _checked_text(name, "the name"), frame)

    def unregister(self, name: str) -> None:
        if not self._session.unregister(_checked_text(name, "the name")):
            raise error_for("42P01", f'"{name}" is not registered')

    def append(self, table: str, source: ArrowStreamable) -> int:
        """Streams a frame or any Arrow stream into a table, in one commit, and counts its rows.

        Columns are matched by name, and those that the source lacks get their defaults.
        """
        return _frames.append(self._session, _checked_text(table, "the table's name"), source)

    def interrupt(self) -> None:
        """Fails the running statements and open results with SQLSTATE 57014, from any thread."""
        self._session.interrupt()

    def _execute(self, sql: str, parameters: Parameters | None) -> tuple[_native.Reader, int]:
        reader = self._session.execute(_checked_text(sql, "the SQL"), parameters)
        reader.start()
        written = reader.rows_affected()
        return reader, -1 if written is None else written

    def _execute_many(self, sql: str, parameter_sets: Iterable[Parameters]) -> int:
        total = 0
        for parameters in parameter_sets:
            reader, written = self._execute(sql, parameters)
            reader.finish()
            total = -1 if written < 0 else total + written
        return total


class Connection(_Session, Closable):
    """An open database. Threads may share it: each `execute` has a result of its own."""

    Warning = _errors.Warning
    Error = _errors.Error
    InterfaceError = _errors.InterfaceError
    DatabaseError = _errors.DatabaseError
    DataError = _errors.DataError
    OperationalError = _errors.OperationalError
    IntegrityError = _errors.IntegrityError
    InternalError = _errors.InternalError
    ProgrammingError = _errors.ProgrammingError
    NotSupportedError = _errors.NotSupportedError

    def __init__(self, session: _native.Connection) -> None:
        self._session = session

    def execute(self, sql: str, parameters: Parameters | None = None) -> Result:
        """Runs the statements of `sql` and returns the result of the last."""
        return Result(*self._execute(sql, parameters))

    def executemany(self, sql: str, parameter_sets: Iterable[Parameters]) -> Result:
        """Runs a statement once for each set of parameters. Each run commits by itself."""
        return Result(None, self._execute_many(sql, parameter_sets))

    def cursor(self) -> "Cursor":
        return Cursor(self)

    def close(self) -> None:
        """Stops the statements of this connection and its cursors, and lets go of the database."""
        super().close()
        self._session.close()


class Cursor(_Session, Result):
    """PEP 249's cursor, which holds the result of its latest statement.

    It starts with its connection's settings and registered names, and keeps its changes to itself.
    """

    lastrowid = None

    def __init__(self, connection: Connection) -> None:
        super().__init__(None)
        self._connection = connection
        self._session = connection._session.child()

    @property
    def connection(self) -> Connection:
        return self._connection

    def execute(self, sql: str, parameters: Parameters | None = None) -> Self:
        self._drop_result()
        reader, self._rowcount = self._execute(sql, parameters)
        self._reader = reader if reader.columns() else None
        return self

    def executemany(self, sql: str, parameter_sets: Iterable[Parameters]) -> Self:
        self._drop_result()
        self._rowcount = self._execute_many(sql, parameter_sets)
        return self

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, as PEP 249 allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing, as PEP 249 allows."""

    def close(self) -> None:
        super().close()
        self._session.close()

    def _drop_result(self) -> None:
        self._require_open()
        self._reader, self._rowcount = None, -1

    def _require_open(self) -> None:
        super()._require_open()
        self._connection._require_open()
