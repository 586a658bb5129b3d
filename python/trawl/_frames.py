"""Arrow, pandas and Polars frames, in and out. Each library is imported when it is first needed."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sized
from typing import TYPE_CHECKING, Any, Protocol, TypeGuard

from trawl import _native
from trawl._conversions import with_distinct_names, with_durations
from trawl._errors import error_for

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


class ArrowStreamable(Protocol):
    """Anything that exports a table by the Arrow PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class FrameSource(ABC):
    """Rows that can be fetched as a frame."""

    @abstractmethod
    def _open(self) -> _native.Reader: ...

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Streams the rows to another library, computing them as it reads."""
        return self._open().take_stream()

    def to_arrow(self) -> "pyarrow.Table":
        return read_table(self._open())

    def to_pandas(self, **options: Any) -> "pandas.DataFrame":
        """Takes the options of pyarrow's `Table.to_pandas`."""
        return with_durations(self.to_arrow()).to_pandas(**options)

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(with_distinct_names(with_durations(self.to_arrow())))


class _ReaderStream:
    def __init__(self, reader: _native.Reader) -> None:
        self._reader = reader

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._reader.take_stream()


def read_table(reader: _native.Reader) -> "pyarrow.Table":
    import pyarrow

    reader.finish()  # An error met inside pyarrow would lose its class and its SQLSTATE.
    return pyarrow.RecordBatchReader.from_stream(_ReaderStream(reader)).read_all()


class _CapsuleBatch:
    def __init__(self, capsules: tuple[object, object]) -> None:
        self._capsules = capsules

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._capsules


def read_batches(reader: _native.Reader) -> Iterator["pyarrow.RecordBatch"]:
    """Unlike a stream that pyarrow reads, it raises Trawl's own errors."""
    import pyarrow

    while capsules := reader.take_batch():
        yield pyarrow.record_batch(_CapsuleBatch(capsules))


class _WatchedSource:
    """A source that does not say whether it can be read again. It fails rather than run dry."""

    def __init__(self, source: ArrowStreamable) -> None:
        self._source = source
        self._had_rows = False
        self._unread: list[pyarrow.RecordBatchReader] = []
        self._schema: pyarrow.Schema | None = None

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow

        if self._schema is None:
            # Registering reads the schema alone. That stream may be the only one there is, so it is
            # kept for the first scan.
            self._unread.append(pyarrow.RecordBatchReader.from_stream(self._source))
            self._schema = self._unread[0].schema
        watched = pyarrow.RecordBatchReader.from_batches(self._schema, self._batches())
        return watched.__arrow_c_stream__()

    def _batches(self) -> Iterator["pyarrow.RecordBatch"]:
        import pyarrow

        try:
            reader = self._unread.pop()
        except IndexError:
            reader = pyarrow.RecordBatchReader.from_stream(self._source)
        has_rows = False
        for batch in reader:
            if batch.num_rows:
                has_rows = self._had_rows = True
                yield batch
        if self._had_rows and not has_rows:
            raise error_for("55000", "the stream has been read already, and can be read only once")


class _LabelledFrame:
    """A pandas frame whose index is exported as a column."""

    def __init__(self, frame: "pandas.DataFrame") -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow

        return pyarrow.Table.from_pandas(self._frame, preserve_index=True).__arrow_c_stream__()


def _has_range_labels(source: object) -> "TypeGuard[pandas.DataFrame]":
    """pandas exports a RangeIndex as metadata, which would give sorted rows the wrong labels."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(source, pandas.DataFrame):
        return False
    index = source.index
    return isinstance(index, pandas.RangeIndex) and (
        index.name is not None or (index.start, index.step) != (0, 1)
    )


def _require_stream(source: object, verb: str) -> None:
    if not hasattr(source, "__arrow_c_stream__"):
        kind = type(source).__name__
        raise error_for("42809", f"cannot {verb} a {kind}: it has no __arrow_c_stream__ method")


def append(connection: _native.Connection, table: str, source: ArrowStreamable) -> int:
    _require_stream(source, "append")
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(source, pandas.DataFrame):
        import pyarrow

        # An index without a name, such as filtering leaves, is no column of the table.
        is_named = None not in source.index.names
        source = pyarrow.Table.from_pandas(source, preserve_index=is_named)
    return connection.append(table, source)


def register(connection: _native.Connection, name: str, source: ArrowStreamable) -> None:
    _require_stream(source, "register")
    if isinstance(source, Iterator) or hasattr(source, "read_next_batch"):
        connection.register_stream(name, source)
    elif _has_range_labels(source):
        connection.register_factory(name, _LabelledFrame(source), len(source))
    elif isinstance(source, Sized):
        connection.register_factory(name, source, len(source))
    elif isinstance(source, FrameSource):
        connection.register_factory(name, source, None)
    else:
        connection.register_factory(name, _WatchedSource(source), None)
