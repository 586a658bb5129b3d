"""Reads what EXPLAIN and EXPLAIN ANALYZE say of a query's scans and takes."""

import re


def plan_of(db, sql):
    return "\n".join(line for (line,) in db.execute(f"EXPLAIN {sql}").fetchall())


def analyzed(db, sql, node):
    """The line of EXPLAIN ANALYZE for the one node that the pattern finds."""
    lines = plan_of(db, f"ANALYZE {sql}").splitlines()
    (line,) = [line for line in lines if re.search(node, line)]
    return line


def figure(line, label):
    """The first number after the label: of "pages", those that were decoded."""
    return int(re.search(rf"[\[,] ?{label}: (\d+)", line)[1])
