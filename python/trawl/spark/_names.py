"""Users' names in the SQL that is built here."""

import re

from trawl._errors import error_for

_PART = r'"(?:[^"]|"")+"|[^."][^.]*'


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quoted_table(name: str) -> str:
    """Dots part the name, except within double quotes, as in `Connection.table`."""
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", name):
        raise error_for("42602", f"{name!r} is no name of a table")
    return ".".join(part if part[0] == '"' else quoted(part) for part in re.findall(_PART, name))
