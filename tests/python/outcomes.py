"""What a statement comes to: its rows, or its error."""

import os

import pytest

import trawl

# Under make sanitize, where a process takes far more memory.
IS_SANITIZED = "san.so" in os.environ.get("LD_PRELOAD", "")


def rows(db, sql, *parameters):
    return db.execute(sql, parameters).fetchall()


def error_of(db, sql):
    with pytest.raises(trawl.Error) as caught:
        rows(db, sql)
    return caught.value


def sqlstate_of(db, sql):
    return error_of(db, sql).sqlstate
