"""Vector search by brute force, and tables to compare it on."""

import numpy as np
import pyarrow as pa

OPERATORS = {"l2": "<->", "cosine": "<=>", "dot": "<#>"}


def clustered(count, dimensions, seed, clusters=40):
    """Vectors of varying length around centers that do not depend on the seed."""
    centers = np.random.default_rng(0).normal(size=(clusters, dimensions))
    random = np.random.default_rng(seed)
    spread = np.linspace(1, 0.2, dimensions)
    vectors = centers[random.integers(clusters, size=count)]
    vectors = vectors + spread * random.normal(size=(count, dimensions))
    return (vectors * random.uniform(0.8, 1.2, size=(count, 1))).astype(np.float32)


def distances(vectors, query, metric):
    vectors, query = np.asarray(vectors, np.float64), np.asarray(query, np.float64)
    if metric == "l2":
        return np.linalg.norm(vectors - query, axis=1)
    if metric == "dot":
        return -(vectors @ query)
    return 1 - (vectors @ query) / (np.linalg.norm(vectors, axis=1) * np.linalg.norm(query))


def nearest(vectors, query, metric, count, among=None):
    ids = np.arange(len(vectors)) if among is None else np.flatnonzero(among)
    order = np.argsort(distances(vectors[ids], query, metric), kind="stable")
    return ids[order[:count]].tolist()


def maxsim(vectors, query, metric):
    if metric == "cosine":
        vectors, query = (v / np.linalg.norm(v, axis=1, keepdims=True) for v in (vectors, query))
    return (np.asarray(query, np.float64) @ np.asarray(vectors, np.float64).T).max(axis=1).sum()


def as_lists(vectors):
    return pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])


def as_table(vectors, first=0):
    """Rows with an id, a bucket from 0 to 999, and a vector."""
    ids = np.arange(first, first + len(vectors))
    return pa.table({"id": ids, "bucket": bucket_of(ids), "v": as_lists(vectors)})


def bucket_of(ids):
    return ids * 7919 % 1000


def load(db, table, name="t", metric=None):
    db.register("incoming", table)
    db.execute(f"CREATE TABLE {name} AS SELECT * FROM incoming")
    if metric:
        db.execute(
            f"CREATE INDEX {name}_near ON {name} USING vector (v) WITH (metric = '{metric}')"
        )


def append(db, table, name="t"):
    db.register("incoming", table)
    db.execute(f"INSERT INTO {name} SELECT * FROM incoming")


def rows(db, query, *parameters):
    return db.execute(query, parameters).fetchall()


def ids(db, query, *parameters):
    return [row[0] for row in rows(db, query, *parameters)]


def plan(db, query, *parameters):
    return "\n".join(ids(db, "EXPLAIN " + query, *parameters))
