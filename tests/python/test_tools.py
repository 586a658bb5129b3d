"""The checks that other checks rest on."""

from decimal import Decimal
from pathlib import Path

import pytest

from bench.answers import difference
from scripts.check_layers import violations


@pytest.mark.parametrize(
    ("path", "include", "is_allowed"),
    [
        ("src/exec/sort.cpp", '"plan/plan.h"', True),
        ("src/base/error.h", '"trawl/error.h"', True),
        ("src/plan/plan.h", '"exec/sort.h"', False),
        ("src/plan/plan.h", "<exec/sort.h>", False),
        ("src/plan/plan.h", '"plan/../exec/sort.h"', False),
        ("src/unlisted/a.h", "<vector>", False),
        ("shell/main.cpp", '"shell/options.h"', True),
        ("shell/main.cpp", '"base/error.h"', False),
        ("include/trawl/result.h", '"base/error.h"', False),
    ],
)
def test_includes_point_down(path, include, is_allowed):
    assert (not list(violations(Path(path), f"#include {include}\n"))) == is_allowed


@pytest.mark.parametrize(
    ("actual", "expected", "is_same"),
    [
        (10, Decimal("10.00"), True),
        (0.1 + 0.2, 0.3, True),
        (Decimal("0.333333"), 1 / 3, True),
        (float("nan"), float("nan"), True),
        (Decimal("123456789012.01"), Decimal("123456789012.02"), False),
        (1.0001, 1.0, False),
        (None, 0, False),
        ("1", 1, False),
    ],
)
def test_answers_are_compared_by_value(actual, expected, is_same):
    assert (difference([[actual]], [[expected]], ordered=True) is None) == is_same


def test_order_counts_only_where_it_is_fixed():
    assert difference([[1], [None]], [[None], [1]], ordered=False) is None
    assert difference([[1], [None]], [[None], [1]], ordered=True)
    assert difference([[1], [1], [2]], [[1], [2], [2]], ordered=False)
