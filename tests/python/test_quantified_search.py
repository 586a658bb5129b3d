"""A text predicate with ANY or ALL is the OR or the AND of one predicate for each query."""

import pytest

import trawl

# Each text, and its words as an English stemmer leaves them.
TEXTS = [
    ("two streams", "two stream"),
    ("lakes streamed", "lake stream"),
    ("streaming lake", "stream lake"),
    ("a lake", "a lake"),
    ("rust", "rust"),
    (None, None),
]
STEMS = dict(TEXTS)
OPERATORS = {
    "@@@": lambda text, query: bool(set(query.split()) & set(text.split())),
    "|||": lambda text, query: bool(set(query.split()) & set(text.split())),
    "&&&": lambda text, query: set(query.split()) <= set(text.split()),
    "###": lambda text, query: f" {query} " in f" {text} ",
}
LISTS = [[], ["streaming lake"], ["lakes streamed", "two streams"], ["streaming lake", None]]
CANDIDATES = ["$1::TEXT[]", "SELECT unnest($1::TEXT[])", "(SELECT $1::TEXT[])::TEXT[]"]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with trawl.connect(tmp_path_factory.mktemp("warehouse")) as db:
        db.execute("CREATE TABLE docs (id INTEGER, title TEXT, body TEXT)")
        for id, (text, _) in enumerate(TEXTS):
            db.execute("INSERT INTO docs VALUES ($1, $2, $3)", [id, TEXTS[id - 1][0], text])
        db.execute("CREATE INDEX ON docs USING bm25 (body) WITH (stemmer = english)")
        db.execute("CREATE TABLE topics AS SELECT 'streaming' AS words")
        yield db


def truth(operator, quantifier, text, queries):
    each = [None if None in (text, q) else OPERATORS[operator](text, STEMS[q]) for q in queries]
    deciding = quantifier == "ANY"
    return deciding if deciding in each else None if None in each else not deciding


@pytest.mark.parametrize("candidates", CANDIDATES)
@pytest.mark.parametrize("quantifier", ["ANY", "ALL"])
@pytest.mark.parametrize("operator", OPERATORS)
def test_the_column_keeps_its_analyzer(db, operator, quantifier, candidates):
    test = f"body {operator} {quantifier} ({candidates})"
    for queries in LISTS:
        expected = [truth(operator, quantifier, stems, queries) for _, stems in TEXTS]
        values = db.execute(f"SELECT {test} FROM docs ORDER BY id", [queries]).fetchall()
        assert [value for (value,) in values] == expected, queries
        found = db.execute(f"SELECT id FROM docs WHERE {test} ORDER BY id", [queries]).fetchall()
        assert found == [(id,) for id, value in enumerate(expected) if value], queries


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("(title ^ 2, body) @@@ ANY (TABLE topics)", [0, 1, 2, 3]),
        ("with_analyzer(body, '') @@@ ALL (TABLE topics)", [2]),
        ("(title, body) @@@ ANY (SELECT parse('title:' || words) FROM topics)", [3]),
        ("body @@@ ANY (ARRAY[phrase('streams lakes'), 'rust'])", [2, 4]),
        ("body @@@ ANY (string_to_array(title, ' '))", [1, 2, 3]),
    ],
)
def test_both_sides_take_what_a_single_predicate_does(db, test, expected):
    found = db.execute(f"SELECT id FROM docs WHERE {test} ORDER BY id").fetchall()
    assert [id for (id,) in found] == expected


@pytest.mark.parametrize(("quantifier", "connective"), [("ANY", "OR"), ("ALL", "AND")])
def test_listed_queries_count_towards_the_score(db, quantifier, connective):
    select = "SELECT id, score(), snippet(body) FROM docs WHERE {} ORDER BY id"
    each = select.format(f"body @@@ 'streaming' {connective} body @@@ 'lakes'")
    expected = db.execute(each).fetchall()
    assert expected
    listed = select.format(f"body @@@ {quantifier} (ARRAY['streaming', 'lakes'])")
    assert db.execute(listed).fetchall() == expected
    given = select.format(f"body @@@ {quantifier} ($1)")
    assert db.execute(given, [["streaming", "lakes"]]).fetchall() == expected


@pytest.mark.parametrize("queries", [[], None])
def test_a_ranked_search_for_no_queries_finds_nothing(db, queries):
    assert (
        db.execute("SELECT score() FROM docs WHERE body @@@ ANY ($1)", [queries]).fetchall() == []
    )


@pytest.mark.parametrize("call", ["score()", "snippet(body)"])
@pytest.mark.parametrize(
    "rest",
    [
        "WHERE body @@@ ANY (TABLE topics)",
        "WHERE body @@@ 'rust' OR body &&& ALL (TABLE topics)",
        "WHERE body @@@ 'lake' AND body @@@ ANY (string_to_array(title, ' '))",
        "JOIN topics ON body @@@ ANY (TABLE topics) WHERE body @@@ 'lake'",
    ],
)
def test_queries_that_are_rows_cannot_be_ranked_by(db, call, rest):
    with pytest.raises(trawl.Error, match="with ANY, ALL or IN") as raised:
        db.execute(f"SELECT {call} FROM docs {rest}")
    assert raised.value.sqlstate == "0A000"


@pytest.mark.parametrize(
    ("call", "test"),
    [
        ("score()", "NOT d.body @@@ ALL (TABLE topics)"),
        ("score(d)", "t.words @@@ ANY (TABLE topics)"),
        ("snippet(body)", "t.words @@@ ANY (TABLE topics)"),
    ],
)
def test_they_do_not_hinder_a_call_that_they_would_not_count_towards(db, call, test):
    plain = f"SELECT {call} FROM docs d, topics t WHERE body @@@ 'rust'"
    assert db.execute(f"{plain} AND {test}").fetchall() == db.execute(plain).fetchall()
