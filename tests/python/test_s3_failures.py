"""Retries, stalls, cancellation and errors of S3."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from outcomes import rows
from s3_server import SECRET

import trawl


@pytest.mark.parametrize(
    "fault", [(503, "SlowDown", "slow"), (500, "InternalError", "oops"), "drop", "truncate"]
)
def test_passing_failures_are_retried(db, s3, bucket, fault):
    bucket.put("t/a.parquet", {"n": range(50_000)})
    calls = itertools.count()
    s3.fault = lambda request: fault if next(calls) % 2 == 0 else None
    assert rows(db, f"SELECT sum(n) FROM '{bucket}/t/'") == [(sum(range(50_000)),)]
    db.execute(f"COPY (SELECT 7 AS n) TO '{bucket}/out.csv'")
    assert bucket.get("out.csv") == b"n\n7\n"


def test_retries_end(db, s3, bucket):
    bucket.put("a.parquet", {"n": [1]})
    s3.fault = lambda request: (503, "SlowDown", "later") if request.method == "GET" else None
    with pytest.raises(trawl.Error, match=f"{bucket}/a.parquet.*later") as failure:
        rows(db, f"SELECT n FROM '{bucket}/a.parquet'")
    assert failure.value.sqlstate == "58030"
    assert len(s3.gets()) == 7


def test_an_error_may_be_longer_than_the_object(db, s3, bucket):
    bucket.client.put_object(Bucket=bucket.name, Key="a.csv", Body=b"n\n1\n")
    faults = iter([(503, "SlowDown", "slow" * 500)])
    s3.fault = lambda request: next(faults, None) if request.method == "GET" else None
    assert rows(db, f"FROM '{bucket}/a.csv'") == [(1,)]


@pytest.mark.parametrize("earlier", ["truncate", (503, "SlowDown", "slow" * 2_000)], ids=len)
def test_an_earlier_attempt_does_not_spoil_an_error(db, s3, bucket, earlier):
    bucket.client.put_object(Bucket=bucket.name, Key="a.csv", Body=b"<n\n" * 10_000)
    faults = iter([earlier])
    last = (403, "AccessDenied", "not you")
    s3.fault = lambda request: next(faults, last) if request.method == "GET" else None
    with pytest.raises(trawl.Error, match="not you"):
        rows(db, f"FROM '{bucket}/a.csv'")


def test_stalled_requests_time_out_and_are_retried(db, s3, bucket):
    """A read and a write stall side by side, since the timeout takes seconds."""
    bucket.put("a.parquet", {"n": [1]})
    released = threading.Event()
    unstalled = {"GET", "PUT"}

    def stall(request):
        if request.method in unstalled:
            unstalled.remove(request.method)
            released.wait(120)
            return "drop"
        return None

    s3.fault = stall
    with ThreadPoolExecutor() as pool:
        copy = pool.submit(db.cursor().execute, f"COPY (SELECT 7 AS n) TO '{bucket}/out.csv'")
        assert rows(db, f"FROM '{bucket}/a.parquet'") == [(1,)]
        copy.result()
    released.set()
    assert not unstalled
    assert bucket.get("out.csv") == b"n\n7\n"


@pytest.mark.parametrize("count", [1, 400_000], ids=["whole", "in parts"])
def test_cancelled_uploads_neither_go_on_nor_hold_up_others(db, s3, bucket, count):
    released = threading.Event()
    first_requests = {}

    def hold(request):
        if request.method not in ("PUT", "DELETE") or "held" not in request.path:
            return None
        if first_requests.setdefault(request.path.split("?")[0], request) is request:
            db.interrupt()
        released.wait(120)
        return "drop"

    s3.fault = hold
    source = f"SELECT md5(i::TEXT) FROM range({count}) AS r(i)"
    # More than Arrow's own pool has threads.
    for number in range(9 if count == 1 else 1):
        with pytest.raises(trawl.Error) as failure:
            db.execute(f"COPY ({source}) TO '{bucket}/held-{number}.csv'")
        assert failure.value.sqlstate == "57014"
    db.execute(f"COPY (SELECT 1 AS k, 2 AS n) TO '{bucket}/t' (PARTITION_BY k)")
    s3.fault = lambda request: None
    released.set()
    assert rows(db, f"SELECT k, n FROM '{bucket}/t'") == [(1, 2)]
    time.sleep(0.3)  # A retry would come within 50 ms.
    puts = [request.path for request in s3.requests if request.method == "PUT"]
    assert len(puts) == len(set(puts))
    assert "held" not in str(bucket.keys())


def test_a_statement_stops_while_the_server_is_silent(db, s3, bucket):
    bucket.put("a.parquet", {"n": [1]})
    released = threading.Event()

    def hold(request):
        db.interrupt()
        released.wait(60)
        return "drop"

    s3.fault = hold
    with pytest.raises(trawl.Error) as failure:
        rows(db, f"SELECT n FROM '{bucket}/a.parquet'")
    released.set()
    assert (failure.value.sqlstate, len(s3.requests)) == ("57014", 1)


def test_a_replaced_object_is_noticed(db, s3, bucket):
    query = f"SELECT n FROM '{bucket}/a.parquet'"
    assert bucket.put("a.parquet", {"n": [1]}) == bucket.put("a.parquet", {"n": [2]})
    assert rows(db, query) == [(2,)]
    bucket.put("a.parquet", {"n": [3]})
    assert rows(db, query) == [(3,)]

    def replace(request):
        if request.method == "GET":
            bucket.put("a.parquet", {"n": [5]})

    bucket.put("a.parquet", {"n": [4]})
    s3.fault = replace
    with pytest.raises(trawl.Error, match="changed while it was being read") as failure:
        rows(db, query)
    assert failure.value.sqlstate == "40001"


def test_errors_name_the_object_and_no_secret(db, s3, bucket):
    for path in [f"{bucket}/missing.parquet", "s3://no-such-bucket/a.parquet"]:
        with pytest.raises(trawl.Error, match=path) as failure:
            rows(db, f"FROM '{path}'")
        assert failure.value.sqlstate == "58P01"
    s3.fault = lambda request: (403, "AccessDenied", f"you sent {SECRET}")
    with pytest.raises(trawl.Error, match=f"{bucket}/t/.*you sent") as failure:
        rows(db, f"FROM '{bucket}/t/'")
    assert failure.value.sqlstate == "42501"
    assert SECRET not in str(failure.value)
