"""Writing to S3, and removing what was written."""

import pytest
from outcomes import rows
from s3_server import DENIED

import trawl

LARGE = "SELECT i, md5(i::TEXT) AS h, 1 / (i - {}) AS q FROM range(400000) AS r(i)"


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.arrows", "a.csv"])
def test_copy_in_several_parts(db, bucket, name):
    db.execute(f"COPY ({LARGE.format(-1)}) TO '{bucket}/{name}'")
    assert len(bucket.get(name)) > 10 << 20
    query = f"SELECT count(*), sum(i) FROM '{bucket}/{name}' WHERE h = md5(i::TEXT)"
    assert rows(db, query) == [(400_000, sum(range(400_000)))]


def test_a_failed_copy_leaves_the_old_object(db, s3, bucket):
    bucket.put("a", {"n": [1]})
    before = bucket.get("a")
    with pytest.raises(trawl.Error, match="division by zero"):
        db.execute(f"COPY ({LARGE.format(399_999)}) TO '{bucket}/a' (FORMAT csv)")
    assert bucket.client.list_multipart_uploads(Bucket=bucket.name).get("Uploads", []) == []
    s3.fault = lambda request: DENIED if request.method == "DELETE" else None
    with pytest.raises(trawl.Error, match="division by zero"):
        db.execute(f"COPY ({LARGE.format(399_999)}) TO '{bucket}/a' (FORMAT csv)")
    for part in ("partNumber=1", "partNumber=2"):
        # The one whose abort was denied.
        assert len(bucket.client.list_multipart_uploads(Bucket=bucket.name)["Uploads"]) == 1
        s3.fault = lambda request, part=part: DENIED if part in request.path else None
        with pytest.raises(trawl.Error, match="Access Denied"):
            db.execute(f"COPY ({LARGE.format(-1)}) TO '{bucket}/a' (FORMAT csv)")
    assert bucket.get("a") == before


def test_partitioned_copy(db, s3, bucket):
    copy = (
        f"COPY (SELECT i % 3 AS k, i FROM range({{}}) AS r(i)) TO '{bucket}/t' (PARTITION_BY k{{}})"
    )
    db.execute(copy.format(9, ""))
    with pytest.raises(trawl.Error, match="not empty"):
        db.execute(copy.format(9, ""))
    before = bucket.keys()
    s3.fault = lambda r: DENIED if r.method == "PUT" and "2/part" in r.path else None
    with pytest.raises(trawl.Error, match="Access Denied"):
        db.execute(copy.format(9, ", OVERWRITE"))
    assert bucket.keys() == before
    s3.reset()
    db.execute(copy.format(2, ", OVERWRITE"))
    assert rows(db, f"SELECT k, i FROM '{bucket}/t'") == [(0, 0), (1, 1)]


def test_dropping_a_table_frees_its_location(bucket, tmp_path):
    with trawl.connect(tmp_path / "lake") as lake:
        for _ in range(2):
            lake.execute(
                f"CREATE TABLE t PARTITIONED BY (i) WITH (location = '{bucket}/t')"
                " AS SELECT * FROM range(40) r(i)"
            )
            lake.execute("DROP TABLE t")
            assert bucket.keys() == []
