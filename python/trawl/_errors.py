"""PEP 249's exception classes, and which of them each SQLSTATE belongs to."""

import inspect
import warnings


class Warning(UserWarning):
    """What a statement has to tell short of failing. It goes through the `warnings` module."""


def warn(message: bytes) -> None:
    """Issues a warning from the line of the user's program that called Trawl."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message.decode(errors="replace"), Warning, stacklevel=level)


class Error(Exception):
    """The base of Trawl's errors. `str()` gives the message, the place in the SQL and the hint."""

    sqlstate: str = ""
    """PostgreSQL's five-character code for this kind of error."""
    message: str = ""
    """What was wrong, without the place or the hint."""
    hint: str | None = None
    """What to do about it."""


class InterfaceError(Error):
    """A connection or cursor was used after it was closed."""


class DatabaseError(Error):
    """The base of the errors that a statement can meet."""


class DataError(DatabaseError):
    """A bad value or file: an overflow, a division by zero, a failed cast, a damaged page."""


class OperationalError(DatabaseError):
    """Trouble outside the SQL: a missing file, a lack of memory, a cancellation."""


class IntegrityError(DatabaseError):
    """A constraint was broken."""


class InternalError(DatabaseError):
    """A bug in Trawl."""


class ProgrammingError(DatabaseError):
    """A mistake in the SQL or its parameters."""


class NotSupportedError(DatabaseError):
    """Something that Trawl does not do."""


# By whole code, and otherwise by the code's class, which is its first two characters.
_CLASSES: dict[str, type[Error]] = {
    "08003": InterfaceError,
    "XX000": InternalError,
    "0A": NotSupportedError,
    "23": IntegrityError,
    **dict.fromkeys(["22", "XX"], DataError),
    **dict.fromkeys(["21", "24", "25", "2B", "3D", "3F", "42"], ProgrammingError),
    **dict.fromkeys(["08", "28", "38", "40", "53", "54", "55", "57", "58"], OperationalError),
}


def error_for(sqlstate: str, report: str, message: str = "", hint: str = "") -> Error:
    error = (_CLASSES.get(sqlstate) or _CLASSES.get(sqlstate[:2], DatabaseError))(report)
    error.sqlstate = sqlstate
    error.message = message or report
    error.hint = hint or None
    return error
