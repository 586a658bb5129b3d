"""The forms of a text query, and snippets, on tables with no index."""

import random

import naive_search as naive
import pyarrow as pa
import pytest
from naive_search import bool_query, boost, match, phrase, prefix, words
from outcomes import error_of, rows

RNG = random.Random(1)
ROWS = [naive.random_row(RNG, id) for id in range(300)]
COLUMNS = {
    name: naive.Column({row["id"]: row[name] for row in ROWS}) for name in ("title", "body", "tags")
}
TITLE, BODY, TAGS = ([(column, 1)] for column in COLUMNS.values())
TARGETS = {
    "body": BODY,
    "tags": TAGS,
    "(title, body)": TITLE + BODY,
    "(title ^ 2.5, tags, body ^ 0.5)": [(COLUMNS["title"], 2.5), *TAGS, (COLUMNS["body"], 0.5)],
}


@pytest.fixture(autouse=True)
def docs(db):
    db.register("docs", pa.Table.from_pylist(ROWS))


def scores(db, condition, *parameters):
    found = rows(db, f"SELECT id, score() FROM docs WHERE {condition}", *parameters)
    return pytest.approx(dict(found), rel=1e-12)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(4))
def test_every_form_scores_by_its_formula(db, target, seed):
    for query in naive.query_forms(random.Random(seed), depth=2):
        assert scores(db, f"{target} @@@ {query.sql}") == query.scores(TARGETS[target]), query.sql


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("operator", "meant"),
    [("|||", words("ka ba")), ("&&&", match("ka ba", "and")), ("###", phrase("ka ba"))],
)
def test_shorthands(db, target, operator, meant):
    assert scores(db, f"{target} {operator} $1", "ka ba") == meant.scores(TARGETS[target])


KA, SA, TA = words("ka"), words("sa"), words("ta")


@pytest.mark.parametrize(
    ("syntax", "text", "meant"),
    [
        ("parse", "ka sa OR ta", words("ka sa ta")),
        ("parse", "ka AND sa || ta", bool_query(should=[match("ka sa", "and"), TA])),
        ("parse", "ka && (sa ta)", bool_query([KA, words("sa ta")])),
        ("parse", "+ka sa -ta", bool_query([KA], [SA], [TA])),
        ("parse", "ka AND NOT sa", bool_query([KA], must_not=[SA])),
        ("parse", "!ka", bool_query(must_not=[KA])),
        ("parse", '"ka ba" "sa ka"~2', bool_query(should=[phrase("ka ba"), phrase("sa ka", 2)])),
        ("parse", "k* sa^2.5", bool_query(should=[prefix("k"), boost(SA, 2.5)])),
        ("parse", "kart~1", match("kart", fuzziness=1)),
        ("parse", "kart~", match("kart", fuzziness=2)),
        ("parse", r"\-ka\: and", KA),
        ("parse", "", words("")),
        ("websearch", "ka sa", match("ka sa", "and")),
        ("websearch", "ka sa or ta", bool_query([KA, words("sa ta")])),
        ("websearch", '"ka ba" -sa', bool_query([phrase("ka ba")], must_not=[SA])),
        ("websearch", 'sa -"ka ba', bool_query([SA], must_not=[phrase("ka ba")])),
        ("websearch", "OR ka-ba ( - OR", phrase("ka ba")),
        ("websearch", "-ka", bool_query(must_not=[KA])),
        ("websearch", "sa or -ka", bool_query(should=[SA, bool_query(must_not=[KA])])),
        ("websearch", '"', words("")),
    ],
)
def test_syntaxes(db, syntax, text, meant):
    assert scores(db, f"(title, body) @@@ {syntax}($1)", text) == meant.scores(TITLE + BODY)


def test_a_clause_may_name_its_column(db):
    expected = naive.total([KA.scores(TITLE), words("sa ta").scores(BODY)], set.intersection)
    assert scores(db, "(title, body) @@@ parse('Title:ka AND body:(sa ta)')") == expected


def test_a_search_box_never_fails(db):
    rng = random.Random(2)
    pieces = [*"\"-\\():*~^' é", " OR ", "ka", "12"]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(2000)]
    db.register("typed", pa.table({"q": texts}))
    assert rows(db, "SELECT count('ka' @@@ websearch(q)) FROM typed") == [(2000,)]


def test_a_query_is_a_value(db):
    db.execute("CREATE TABLE saved AS SELECT phrase('ka ba') AS q")
    found = rows(db, "SELECT id, score() FROM saved JOIN docs ON (title, body) @@@ q")
    assert dict(found) == pytest.approx(phrase("ka ba").scores(TITLE + BODY))


@pytest.mark.parametrize(
    ("condition", "sqlstate", "says"),
    [
        ("body @@@ match('a', operator => 'xor')", "22023", "operator"),
        ("body @@@ match('a', fuzziness => 3)", "22023", "fuzziness"),
        ("body @@@ match('a', slop => 1)", "42883", "slop"),
        ("body @@@ phrase('a', slop => -1)", "22023", "slop"),
        ("body @@@ phrase('a', 1.5)", "22023", "whole"),
        ("body @@@ boost('a', -1)", "22023", "factor"),
        ("body @@@ boost('a')", "42883", "factor"),
        ("body @@@ demote('a', 'b', 2)", "22023", "factor"),
        ("body @@@ parse('(a')", "42601", "has no )"),
        ("body @@@ parse('a)')", "42601", "has no ("),
        ("body @@@ parse('\"a')", "42601", "quotation"),
        ("body @@@ parse('a AND')", "42601", "missing"),
        ("body @@@ parse('a*b')", "42601", "*"),
        ("body @@@ parse('a~0.8')", "42601", "whole"),
        ("body @@@ parse('\"a b\"~1.5')", "42601", "whole"),
        ("body @@@ parse('[a TO b]')", "42601", "ranges"),
        ("body @@@ parse(repeat('(', 100000))", "42601", "deeply"),
        ("body @@@ parse('title:a')", "42703", "title"),
        ("body &&& phrase('a')", "42883", "plain words"),
        ("(title ^ kind, body) @@@ 'a'", "22023", "weight"),
        ("id @@@ 'a'", "42883", "@@@"),
        ("snippet(body) = 'a'", "42P10", "WHERE"),
    ],
)
def test_errors_name_their_cause(db, condition, sqlstate, says):
    error = error_of(db, f"SELECT id FROM docs WHERE {condition}")
    assert (error.sqlstate, says in str(error)) == (sqlstate, True), error


@pytest.mark.parametrize(
    ("query", "row_matches", "elements"),
    [
        ("'fox'", True, [1, 4]),
        ("match('red dog', operator => 'and')", True, []),
        ("phrase('fox lazy')", False, []),
        ("phrase('fox lazy', slop => 50)", False, []),
        ("websearch('-red')", False, [2, 4]),
        ("NULL", None, None),
    ],
)
def test_a_list_is_searched_by_row_or_by_element(db, query, row_matches, elements):
    sql = f"""SELECT l @@@ {query}, matching_elements(l, {query})
              FROM (SELECT ['red fox', 'lazy dog', NULL, 'Fox'] AS l)"""
    assert rows(db, sql) == [(row_matches, elements)]


@pytest.mark.parametrize(
    ("text", "query", "arguments", "expected"),
    [
        ("The Café <i> & co", "'cafe'", "", "The <b>Café</b> &lt;i&gt; &amp; co"),
        ("a b c", "'b'", ", start_tag => '[', end_tag => ']'", "a [b] c"),
        ("a b x a", "phrase('a b')", "", "<b>a</b> <b>b</b> x a"),
        ("kafka kernel", "prefix('kaf')", "", "<b>kafka</b> kernel"),
        ("kafka kernel", "match('kernl', fuzziness => 1)", "", "kafka <b>kernel</b>"),
        ("a b", "demote('a', 'b', 0.5)", "", "<b>a</b> b"),
        ("a a a x x x x x a b x x", "'a b'", ", 3", "<b>a</b> <b>b</b>"),
        ("one two three four five", "'three'", ", 15", "two <b>three</b> four"),
        ("one two three", "'absent'", ", 9", "one two"),
        ("ééééé", "'eeeee'", ", 2", "<b>éé</b>"),
        ("", "'a'", "", ""),
        (None, "'a'", "", None),
    ],
)
def test_snippets(db, text, query, arguments, expected):
    sql = f"SELECT snippet(t{arguments}) FROM (SELECT $1::TEXT AS t) WHERE t @@@ {query} OR true"
    assert rows(db, sql, text) == [(expected,)]


def marked(text, word):
    return text and " ".join(f"<b>{own}</b>" if own == word else own for own in text.split())


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, score(), snippet(body) FROM docs WHERE body ### 'sa'",
        "SELECT i, score(d), snippet(d.body) FROM generate_series(0, 999) g(i)"
        " JOIN docs d ON i = id AND body @@@ term('sa')",
        "SELECT id, sum(score()), min(snippet(body)) FROM docs WHERE body &&& 'sa' GROUP BY id",
        "SELECT id, score(), snippet(body) FROM docs WHERE body @@@ 'sa' GROUP BY 1, 2, 3",
        "SELECT id, score(), snippet(body) FROM docs WHERE body @@@ 'sa' GROUP BY id, body, 2",
        "SELECT id, score(), snippet(body) FROM docs WHERE id < 0 OR body @@@ parse('sa')",
        "SELECT id, score(), snippet(body) FROM docs WHERE body @@@ (SELECT 'sa')",
        "SELECT id, score(), snippet(body) FROM docs WHERE body @@@ (SELECT term('sa'))",
        "SELECT id, score(), snippet(body) FROM docs, (VALUES ('sa')) v(q) WHERE body ### q",
        "WITH c AS (SELECT id, body AS b FROM docs)"
        " FROM (SELECT id, score(), snippet(b) FROM c WHERE b @@@ 'sa' ORDER BY 2 DESC LIMIT 999)",
        "SELECT h.* FROM (VALUES ('sa')) v(q),"
        " LATERAL (SELECT id, score(), snippet(body) FROM docs WHERE body @@@ match(q)) h",
        "SELECT id, (SELECT score() FROM docs i WHERE i.id = o.id AND body @@@ 'sa'),"
        " (SELECT snippet(body) FROM docs i WHERE i.id = o.id AND body @@@ 'sa')"
        " FROM docs o WHERE id IN (SELECT id FROM docs WHERE body @@@ 'sa')",
    ],
)
def test_scores_and_snippets_in_every_shape(db, sql):
    assert sorted(rows(db, sql)) == [
        (id, pytest.approx(score), marked(ROWS[id]["body"], "sa"))
        for id, score in sorted(SA.scores(BODY).items())
    ]


def test_a_snippet_marks_what_was_sought_in_its_own_column(db):
    sql = """SELECT snippet(a), snippet(b), snippet(c), snippet(l)
             FROM (SELECT 'x y' a, 'x y' b, 'x y' c, ['x', 'y z'] l)
             WHERE (a, b) @@@ parse('a:x b:y') AND l @@@ 'z' AND NOT c ### 'y x'"""
    assert rows(db, sql) == [("<b>x</b> y", "x <b>y</b>", "x y", "x, y <b>z</b>")]


def test_a_snippet_needs_a_search_and_some_room(db):
    assert error_of(db, "SELECT snippet(body) FROM docs").sqlstate == "42P10"
    assert error_of(db, "SELECT snippet(body, 0) FROM docs WHERE body @@@ 'ka'").sqlstate == "22023"


@pytest.mark.parametrize("call", ["snippet(id)", "matching_elements(tags, 1)"])
def test_a_wrong_type_is_reported_for_the_function_that_was_called(db, call):
    error = error_of(db, f"SELECT {call} FROM docs WHERE body @@@ 'ka'")
    assert call.split("(")[0] in str(error)


def test_a_column_keeps_its_name_under_a_cast(db):
    sql = """SELECT (CAST(title AS TEXT), body) @@@ parse(?)
             FROM (VALUES ('a', 'b')) AS docs(title, body)"""
    assert [db.execute(sql, [query]).fetchone()[0] for query in ("title:a", "title:b")] == [
        True,
        False,
    ]
