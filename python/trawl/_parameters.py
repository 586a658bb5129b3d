"""Parameters whose types are not built into Python.

NumPy, pandas and pyarrow are never imported here: a value of theirs means that they are loaded.
"""

import array
import datetime
import decimal
import enum
import os
import sys
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from trawl._errors import error_for
from trawl._native import Parameter

_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)


def _is_a(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def as_list(parameters: Any) -> list[object]:
    """A statement's parameters, from anything but a list or a tuple."""
    is_sequence = isinstance(parameters, Sequence) or _is_a(parameters, "numpy", "ndarray")
    if is_sequence and not isinstance(parameters, str | bytes | bytearray | memoryview):
        return list(parameters)
    advice = "placeholders are ? or $1" if isinstance(parameters, Mapping) else "write [value]"
    kind = type(parameters).__name__
    raise error_for("42804", f"parameters must be a list or a tuple, not {kind}: {advice}")


def _timestamp(value: datetime.datetime) -> Parameter:
    offset = value.utcoffset()
    local = datetime.datetime.combine(value.date(), value.time())
    count = (local - _EPOCH - (offset or datetime.timedelta())) // _MICROSECOND
    if nanosecond := getattr(value, "nanosecond", 0):  # of pandas
        count = count * 1000 + nanosecond
    return Parameter.timestamp(count, in_nanoseconds=bool(nanosecond), in_utc=offset is not None)


def _time(value: datetime.time) -> Parameter:
    if value.utcoffset() is not None:
        raise error_for("0A000", "a time of day cannot have a time zone")
    return Parameter.time((datetime.datetime.combine(_EPOCH, value) - _EPOCH) // _MICROSECOND)


def _from_numpy_time(value: Any) -> object:
    numpy = sys.modules["numpy"]
    if numpy.isnat(value):
        return None
    if value.dtype.kind == "m":
        if numpy.datetime_data(value.dtype)[0] in ("Y", "M"):
            return Parameter.interval(int(value.astype("m8[M]").astype("i8")), 0, 0)
        return value.astype("m8[us]").item()
    unit = numpy.datetime_data(value.dtype)[0]
    if unit in ("Y", "M", "W", "D"):
        return Parameter.date(int(value.astype("M8[D]").astype("i8")))
    is_coarse = unit in ("h", "m", "s", "ms", "us")
    count = int(value.astype("M8[us]" if is_coarse else "M8[ns]").astype("i8"))
    return Parameter.timestamp(count, in_nanoseconds=not is_coarse, in_utc=False)


def _from_numpy(value: Any) -> object:
    kind, size = value.dtype.kind, value.dtype.itemsize
    is_short_float = kind == "f" and size <= 4
    is_masked = hasattr(value, "mask")
    if value.ndim == 1 and is_short_float and not is_masked:
        return Parameter.float_vector(value.astype("=f4").tobytes())
    if value.ndim > 0:
        return list(value) if value.ndim > 1 or kind in "mM" else value.tolist()
    if is_masked and value.mask:
        return None
    if kind in "mM":
        return _from_numpy_time(value)
    if kind == "f":
        return Parameter.real(float(value)) if is_short_float else float(value)
    if kind == "u" and size == 8:
        return Parameter.unsigned(int(value))
    return value.item()


def _from_other_library(value: Any) -> object:
    if _is_a(value, "numpy", "ndarray") or _is_a(value, "numpy", "generic"):
        return _from_numpy(value)
    if _is_a(value, "pyarrow", "Scalar"):
        return value.as_py()
    if _is_a(value, "pyarrow", "Array") or _is_a(value, "pyarrow", "ChunkedArray"):
        return value.to_pylist()
    if _is_a(value, "pandas", "Series") or _is_a(value, "polars", "Series"):
        return value.to_list()
    raise error_for("42804", f"a parameter cannot be of type {type(value).__name__}")


def simplify(value: object) -> object:
    """One step towards a built-in value or a Parameter."""
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    match value:
        case datetime.datetime():
            return _timestamp(value)
        case datetime.date():
            return Parameter.date((value - _EPOCH.date()).days)
        case datetime.time():
            return _time(value)
        case datetime.timedelta():
            sign, size = (-1 if value.days < 0 else 1), abs(value)
            rest = size.seconds * 1_000_000 + size.microseconds
            return Parameter.interval(0, sign * size.days, sign * rest)
        case decimal.Decimal():
            return Parameter.decimal(str(value)) if value.is_finite() else float(value)
        case uuid.UUID():
            return Parameter.uuid(value.bytes)
        case bytearray() | memoryview():
            return bytes(value)
        case os.PathLike():
            return os.fspath(value)
        case enum.Enum():
            return value.value
        case array.array() if value.typecode == "f":
            return Parameter.float_vector(value.tobytes())
        case Sequence() | set() | frozenset():
            return list(value)
        case _:
            return _from_other_library(value)
