"""Hints change the plan as they say, are reported truly, and never change the answer."""

import itertools
import random
import re
from collections import Counter

import pytest

CHAIN = "FROM big JOIN mid ON big.k = mid.k JOIN small ON mid.k = small.k"
PAIR = "FROM big JOIN small ON big.k = small.k"


@pytest.fixture
def db(db):
    for name, rows in {"big": 5000, "mid": 500, "small": 5}.items():
        db.execute(f"CREATE TABLE {name} AS SELECT i AS k FROM range({rows}) r(i)")
    return db


def explain(db, hints, source):
    return db.sql(f"SELECT /*+ {hints} */ * {source}").explain()


def report(plan):
    return re.findall(r"^Hint (.*)", plan, re.MULTILINE)


def first_joined(plan):
    scans = [(line.index("Scan"), line) for line in plan.splitlines() if "Scan" in line]
    deepest = max(scans)[0]
    return {re.search(r"Scan (\w+)", line)[1] for depth, line in scans if depth == deepest}


def built(plan):
    return re.findall(r"Scan (\w+)", plan)[0 if "build: left" in plan else 1]


@pytest.mark.parametrize("order", list(itertools.permutations(["big", "mid", "small"])))
@pytest.mark.parametrize("named", [2, 3])
def test_leading_joins_its_tables_first_and_still_hashes(db, order, named):
    hint = f"LEADING({' '.join(order[:named])})"
    plan = explain(db, hint, CHAIN)
    assert first_joined(plan) == set(order[:2])
    assert plan.count("HashJoin") == 2
    assert report(plan) == [f"{hint}: used"]


def test_ordered_keeps_the_written_order(db):
    assert first_joined(explain(db, "", CHAIN)) != {"big", "mid"}
    plan = explain(db, "ORDERED", CHAIN)
    assert (first_joined(plan), report(plan)) == ({"big", "mid"}, ["ORDERED: used"])


def test_leading_may_repeat_an_order_that_cannot_change(db):
    source = "FROM big FULL JOIN mid ON big.k = mid.k FULL JOIN small ON mid.k = small.k"
    assert report(explain(db, "LEADING(mid big small)", source)) == ["LEADING(mid big small): used"]


@pytest.mark.parametrize("kind", ["", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "RIGHT ANTI"])
@pytest.mark.parametrize("tables", ["big {} JOIN small", "small {} JOIN big"])
def test_broadcast_builds_its_table(db, kind, tables):
    source = f"FROM {tables.format(kind)} ON big.k = small.k"
    assert built(explain(db, "", source)) == "small"
    plan = explain(db, "BROADCAST(big)", source)
    assert (built(plan), report(plan)) == ("big", ["BROADCAST(big): used"])
    assert "distribution: broadcast" in plan


def test_broadcast_follows_its_table_through_reordering(db):
    plan = explain(db, "BROADCAST(big)", CHAIN)
    assert first_joined(plan) == first_joined(explain(db, "", CHAIN))
    assert report(plan) == ["BROADCAST(big): used"]


def test_shuffle_marks_the_join(db):
    assert "distribution" not in explain(db, "", PAIR)
    plan = explain(db, "shuffle(BIG, small)", PAIR)
    assert "distribution: shuffle" in plan
    assert (built(plan), report(plan)) == ("small", ["shuffle(BIG): used", "shuffle(small): used"])


def test_a_hint_belongs_to_its_own_select(db):
    inner = f"(SELECT /*+ BROADCAST(other) */ big.k {PAIR})"
    plan = explain(db, "BROADCAST(big) BROADCAST(q)", f"FROM {inner} q JOIN mid other USING (k)")
    assert report(plan) == [
        'BROADCAST(other): unused, since FROM has no table "other"',
        'BROADCAST(big): unused, since FROM has no table "big"',
        "BROADCAST(q): used",
    ]


def test_hints_hold_in_views_with_queries_and_stored_plans(db):
    db.execute(f"CREATE VIEW v AS SELECT /*+ LEADING(big mid) */ big.k {CHAIN}")
    query = db.sql("WITH w AS (FROM v) SELECT * FROM w p JOIN w q USING (k)")
    assert report(query.explain()) == ["LEADING(big mid): used"]
    assert db.deserialize(query.serialize()).explain() == query.explain()


@pytest.mark.parametrize(
    ("hint", "source", "reason"),
    [
        ("FASTEST(big)", PAIR, "none of LEADING"),
        ("'quoted'", PAIR, "none of LEADING"),
        ("LEADING(big)", PAIR, "two or more"),
        ("LEADING(big small", PAIR, "two or more"),
        ("LEADING((big mid) small)", CHAIN, "two or more"),
        ("LEADING(big big)", PAIR, "twice"),
        ("LEADING(big mid nowhere)", CHAIN, 'no table "nowhere"'),
        ("ORDERED(big)", CHAIN, "no arguments"),
        ("BROADCAST", PAIR, "table names"),
        ("BROADCAST(big)", "FROM big b JOIN small USING (k)", 'no table "big"'),
        ("BROADCAST(big)", "FROM big", "no join"),
        ("ORDERED", "FROM big", "no join"),
        ("BROADCAST(big)", f"{PAIR} WHERE false", "not in the final plan"),
        ("SHUFFLE(big)", "FROM big JOIN small ON big.k < small.k", "no equality"),
        ("LEADING(mid small)", "FROM big LEFT JOIN mid ON big.k = mid.k, small", "forbids"),
        ("LEADING(mid small)", "FROM big FULL JOIN mid ON big.k = mid.k, small", "forbids"),
    ],
)
def test_a_bad_hint_changes_nothing_and_says_why(db, hint, source, reason):
    plan = explain(db, hint, source)
    [line] = report(plan)
    assert line.startswith(f"{hint}: unused, since ")
    assert reason in line
    assert plan.removesuffix(f"Hint {line}\n") == explain(db, "", source)


def test_no_text_fails_a_query(db):
    rng = random.Random(0)
    pieces = [*"(),'\"$.\\é\n ", "LEADING", "BROADCAST(", "ORDERED", "big ", "small", "1e", "--"]
    for _ in range(500):
        hints = "".join(rng.choices(pieces, k=rng.randrange(8)))
        assert db.execute(f"SELECT /*+ {hints} */ count(*) {PAIR}").fetchall() == [(5,)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("ORDERED", "LEADING(small big)"),
        ("BROADCAST(big)", "SHUFFLE(big)"),
        ("BROADCAST(big)", "BROADCAST(small)"),
        ("SHUFFLE(small)", "BROADCAST(big)"),
    ],
)
def test_the_earlier_of_two_conflicting_hints_wins(db, first, second):
    assert report(explain(db, f"{first}, {second}", PAIR)) == [
        f"{first}: used",
        f"{second}: unused, since it conflicts with {first}",
    ]


def test_settings_override_hints(db):
    db.execute("SET disable_join_reorder = true; SET force_build_side = 'right'")
    assert report(explain(db, "LEADING(small mid) BROADCAST(big)", CHAIN)) == [
        "LEADING(small mid): unused, since the reordering of joins is turned off",
        "BROADCAST(big): unused, since force_build_side overrides it",
    ]


def random_from(rng, names):
    if len(names) == 1:
        return f"t{rng.randrange(3)} {names[0]}"
    cut = rng.randrange(1, len(names))
    left, right = names[:cut], names[cut:]
    links = [
        f"{rng.choice(left)}.{rng.choice('xy')} {rng.choice('====<')} {rng.choice(right)}.x"
        for _ in range(rng.choice([1, 1, 2]))
    ]
    kind = rng.choice(["", "", "", "LEFT", "LEFT", "RIGHT", "FULL"])
    on = rng.choice([" AND ", " OR "]).join(links)
    return f"({random_from(rng, left)} {kind} JOIN {random_from(rng, right)} ON {on})"


def test_no_hint_changes_an_answer(db):
    rng = random.Random(0)
    values = [None, 1, 2, 3]
    for table in ("t0", "t1", "t2"):
        db.execute(f"CREATE TABLE {table} (x INTEGER, y INTEGER)")
        rows = [rng.choices(values, k=2) for _ in range(5)]
        db.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)
    db.execute("SET verify_plans = true")
    outcomes = Counter()
    for _ in range(600):
        names = list("abcde"[: rng.randint(2, 5)])
        where = rng.choice(["true", "true", "b.y > 1", "a.x = b.y", "a.y IN (SELECT x FROM t1)"])
        rest = f"* FROM {random_from(rng, names)} WHERE {where}"
        leading = f"LEADING({' '.join(rng.sample(names, rng.randint(2, len(names))))})"
        order = rng.choice([leading, leading, leading, "ORDERED"])
        hints = f"{order} BROADCAST({rng.choice(names)}) SHUFFLE({rng.choice(names)})"
        hinted = db.sql(f"SELECT /*+ {hints} */ {rest}")
        expected = Counter(db.execute(f"SELECT {rest}").fetchall())
        assert Counter(hinted.fetchall()) == expected, (hints, rest)
        outcomes[report(hinted.explain())[0].endswith(": used")] += 1
    assert min(outcomes[True], outcomes[False]) > 100
