"""Compares two engines' answers by value, whatever types each chose for its numbers."""

import math
from collections.abc import Sequence
from decimal import Decimal

import pyarrow as pa

Row = Sequence[object]

# Floating-point sums depend on the order in which threads add them up.
RELATIVE_TOLERANCE = 1e-9


def rows_of(table: pa.Table) -> list[Row]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _last_digit(value: object) -> float:
    return 10.0 ** int(value.as_tuple().exponent) if isinstance(value, Decimal) else 0.0


def same_value(actual: object, expected: object) -> bool:
    """Exact, unless one side is a float. A decimal may be that float, cut to its scale."""
    numbers = (int, float, Decimal)
    if not (isinstance(actual, numbers) and isinstance(expected, numbers)):
        return actual == expected
    if not (isinstance(actual, float) or isinstance(expected, float)):
        return actual == expected
    if math.isnan(actual) and math.isnan(expected):
        return True
    slack = _last_digit(actual) + _last_digit(expected)
    return math.isclose(actual, expected, rel_tol=RELATIVE_TOLERANCE, abs_tol=slack)


def _sort_key(row: Row) -> list[tuple[int, float, str]]:
    return [
        (0, float(value), "")
        if isinstance(value, int | float | Decimal) and not math.isnan(value)
        else (1 if value is None else 2, 0.0, str(value))
        for value in row
    ]


def difference(actual: Sequence[Row], expected: Sequence[Row], *, ordered: bool) -> str | None:
    """Describes the first difference, or returns None if there is none."""
    if len(actual) != len(expected):
        return f"{len(actual)} rows instead of {len(expected)}"
    if not ordered:
        actual, expected = sorted(actual, key=_sort_key), sorted(expected, key=_sort_key)
    for number, (got, wanted) in enumerate(zip(actual, expected, strict=True), start=1):
        if len(got) != len(wanted) or not all(map(same_value, got, wanted)):
            return f"row {number} is {got} instead of {wanted}"
    return None
