"""Arrow, pandas and Polars frames, in and out. Each library is imported when it is first needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sized
from typing import TYPE_CHECKING, Any, Protocol

from trawl import _native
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
        return self.to_arrow().to_pandas(**options)

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())


class _ReaderStream:
    def __init__(self, reader: _native.Reader) -> None:
        self._reader = reader

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._reader.take_stream()


def read_table(reader: _native.Reader) -> "pyarrow.Table":
    import pyarrow

    reader.finish()  # An error met inside pyarrow would lose its class and its SQLSTATE.
    return pyarrow.RecordBatchReader.from_stream(_ReaderStream(reader)).read_all()


class _WatchedSource:
    """A source that does not say whether it can be read again. It fails rather than run dry."""

    def __init__(self, source: ArrowStreamable) -> None:
        self._source = source
        self._had_rows = False

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow

        inner = pyarrow.RecordBatchReader.from_stream(self._source)
        watched = pyarrow.RecordBatchReader.from_batches(inner.schema, self._batches(inner))
        return watched.__arrow_c_stream__()

    def _batches(self, reader: "pyarrow.RecordBatchReader") -> Iterator["pyarrow.RecordBatch"]:
        has_rows = False
        for batch in reader:
            if batch.num_rows:
                has_rows = self._had_rows = True
                yield batch
        if self._had_rows and not has_rows:
            raise error_for("55000", "the stream has been read already, and can be read only once")


def register(connection: _native.Connection, name: str, source: ArrowStreamable) -> None:
    if not hasattr(source, "__arrow_c_stream__"):
        kind = type(source).__name__
        raise error_for("42809", f"cannot register a {kind}: it has no __arrow_c_stream__ method")
    if isinstance(source, Iterator) or hasattr(source, "read_next_batch"):
        connection.register_stream(name, source)
    elif isinstance(source, Sized | FrameSource):
        connection.register_factory(name, source)
    else:
        connection.register_factory(name, _WatchedSource(source))
