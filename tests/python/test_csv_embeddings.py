"""Embeddings in a CSV file read back as the numbers that were saved, however they were printed."""

import numpy as np
import pandas as pd
import pytest

import trawl

# Every number has few enough digits for NumPy to print them all.
VECTORS = (np.random.default_rng(0).integers(-400, 400, (3000, 24)) / 16).astype("f4")
FORMS = {
    "list": lambda vector: vector.tolist(),
    "tuple": lambda vector: tuple(vector.tolist()),
    "array": lambda vector: vector,
    "scientific": lambda vector: np.array2string(vector, formatter={"all": "{:.8e}".format}),
    "list of NumPy's numbers": list,
    "PostgreSQL": lambda vector: "{" + ",".join(map(str, vector)) + "}",
    "commas": lambda vector: ",".join(map(str, vector)),
    "spaces": lambda vector: " ".join(map(str, vector)),
}


@pytest.fixture
def read(db, tmp_path):
    def run(values, type_name, options=""):
        path = tmp_path / "data.csv"
        pd.DataFrame({"id": range(len(values)), "v": values}).to_csv(path, index=False)
        query = f"SELECT v FROM read_csv($1, types => {{'v': '{type_name}'}}{options}) ORDER BY id"
        return [value for (value,) in db.execute(query, [str(path)]).fetchall()]

    return run


@pytest.mark.parametrize("type_name", ["vector(24)", "DOUBLE[24]"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_numbers(read, form, type_name):
    assert read([FORMS[form](vector) for vector in VECTORS], type_name) == VECTORS.tolist()


@pytest.mark.parametrize("type_name", ["vector(24)", "DOUBLE[24]"])
@pytest.mark.parametrize("form", FORMS)
def test_a_cast_reads_every_form(db, form, type_name):
    texts = [str(FORMS[form](vector)) for vector in VECTORS[:50]]
    found = db.execute(f"SELECT unnest($1)::{type_name}", [texts]).fetchall()
    assert [value for (value,) in found] == VECTORS[:50].tolist()


def test_a_cast_keeps_unusual_lists_in_their_places(db):
    texts = ["[1, NULL]", "[1 2]", None, "[1 2 3]", "['4', +5]", "[1 ... 2]", "x", " 6,7 "]
    expected = [[1, None], [1, 2], None, None, [4, 5], None, None, [6, 7]]
    found = db.execute("SELECT TRY_CAST(unnest($1) AS vector(2))", [texts]).fetchall()
    assert [value for (value,) in found] == expected


@pytest.mark.parametrize(
    ("cast", "message"),
    [
        ("'[1 2 3]'::vector(2)", "a list of 3 elements"),
        ("'[1 ... 3]'::vector(2000)", "tolist"),
        ("'0,5'::REAL[]", "invalid input"),
    ],
)
def test_a_cast_says_what_is_wrong(db, cast, message):
    with pytest.raises(trawl.Error, match=message):
        db.execute(f"SELECT {cast}").fetchall()


def test_unusual_lists_keep_their_places(read):
    texts = ["[1 2]", "[1, NULL]", None, "[]", "[3. inf]", "['4', +5]", "NA", "[6]"]
    expected = [[1, 2], [1, None], None, [], [3, float("inf")], [4, 5], None, [6]]
    assert read(texts, "REAL[]") == expected


@pytest.mark.parametrize(
    "text", ["0,5", "[0,5 1,5]", "[1-2]", "[1, 2,]", "[1 2", "[1e99 2]", "[np.float32(1]", "["]
)
def test_doubtful_text_is_refused(read, text):
    with pytest.raises(trawl.Error, match=r"cannot be read as REAL\[\]"):
        read(["[1, 2]", text], "REAL[]")


def test_wrong_length_is_named(read):
    with pytest.raises(trawl.Error, match=r"line 3.*is REAL\[2\], but this value has 3 numbers"):
        read(["[1 2]", "[1 2 3]"], "vector(2)")


def test_array_that_numpy_abridged_is_explained(read):
    with pytest.raises(trawl.Error, match=r"tolist\(\)"):
        read([np.ones(1536), np.ones(1536)], "vector(1536)")


def test_bad_lists_can_be_skipped(read):
    texts = ["[1 2]", "[x]", "[1 2 3]", "[1 ... 2]", "[3, NULL]"]
    with pytest.warns(trawl.Warning):
        assert read(texts, "vector(2)", ", on_error => 'skip'") == [[1, 2], [3, None]]
