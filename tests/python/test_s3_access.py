"""Finding objects and keys, and loading S3 support beside pyarrow."""

import pytest
from iceberg_builder import TableBuilder, column, rows_of
from outcomes import rows

import trawl


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("/t/a.parquet", [1]),
        ("/t", [1, 2, 3, 4]),
        ("/t/", [1, 2, 3, 4]),
        ("", [1, 2, 3, 4, 6]),
        ("/t/*.parquet", [1, 2]),
        ("/t/**/?.parquet", [1, 3, 4]),
        ("/t/*/c.parquet", [3]),
        ("/t/b [+%20ü].parquet", [2]),
        ("/t/_*/*", [5]),
        ("/t*", [1, 2, 3, 4, 6]),
    ],
)
def test_locations(db, bucket, location, expected):
    keys = ["t/a", "t/b [+%20ü]", "t/x/c", "t/x/y/d", "t/_temporary/e", "t2/f"]
    for number, key in enumerate(keys, 1):
        bucket.put(f"{key}.parquet", {"n": [number]})
    assert rows(db, f"SELECT n FROM '{bucket}{location}'") == [(n,) for n in expected]


def test_settings_and_profiles(s3, bucket, monkeypatch, tmp_path, shell):
    bucket.put("a.parquet", {"n": [1]})
    query = f"SELECT n FROM '{bucket}/a.parquet'"
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{s3.upstream_port}")
    keys = {"s3_access_key_id": "set-key", "s3_secret_access_key": "set-secret"}
    with trawl.connect(s3_endpoint=s3.endpoint, s3_region="eu-west-3", **keys) as db:
        db.execute("RESET s3_secret_access_key")
        assert rows(db, query) == [(1,)]
        assert "set-secret" not in str(rows(db, "SHOW ALL"))
    assert "set-key/" in s3.requests[-1].authorization
    assert "/eu-west-3/" in s3.requests[-1].authorization

    (tmp_path / "keys").write_text("[work]\naws_access_key_id=work-key\naws_secret_access_key=x\n")
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3.endpoint)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "keys"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    done = shell("--format", "csv", "-c", query)
    assert (done.returncode, done.stdout, done.stderr) == (0, "n\n1\n", "")
    assert "work-key/" in s3.requests[-1].authorization


@pytest.mark.parametrize("order", ["ours", "ours; theirs", "theirs; ours"])
def test_the_process_ends_cleanly_beside_pyarrow(bucket, s3, python, order):
    bucket.put("a.parquet", {"n": [1]})
    steps = {
        "ours": f"print(trawl.connect().execute(\"FROM '{bucket}/a.parquet'\").fetchall())",
        "theirs": "import pyarrow.fs as fs; "
        f"fs.S3FileSystem(endpoint_override='{s3.endpoint}', region='us-east-1')"
        f".get_file_info('{bucket.name}/a.parquet')",
    }
    program = "; ".join(["import trawl", *(steps[step] for step in order.split("; "))])
    assert python(program) == "[(1,)]\n"


def test_nothing_is_loaded_for_local_files(python):
    program = (
        "import trawl; trawl.connect().execute('SELECT 1'); print(open('/proc/self/maps').read())"
    )
    assert "libarrow_s3" not in python(program)


def test_an_iceberg_table_that_was_copied_into_a_bucket(db, bucket, tmp_path):
    table = TableBuilder(tmp_path, [column(1, "id", "long")], version=3)
    first = table.add(rows_of(id=(1, [1, 2, 3])))
    table.commit()
    table.delete_by_vector(first, [0])
    table.delete_equal(rows_of(id=(1, [3])), [1])
    table.add(rows_of(id=(1, [3, 4])))
    table.commit()
    for path in tmp_path.rglob("*.*"):
        key = f"t/{path.relative_to(tmp_path)}"
        bucket.client.put_object(Bucket=bucket.name, Key=key, Body=path.read_bytes())
        path.unlink()
    query = f"SELECT id FROM iceberg_scan('{bucket}/t', allow_moved_paths => true)"
    assert db.execute(query).fetchall() == [(2,), (3,), (4,)]
