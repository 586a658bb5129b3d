"""Web analytics in the manner of ClickBench, over one generated log of 10,000,000 rows.

Each order is made total, so that an answer can be checked.
"""

import argparse
import os
import sys
from pathlib import Path

from bench import harness, weblog_data
from bench.harness import Query

# One site's traffic in January, without robots, which is what a dashboard asks about.
SITE = """host = (SELECT host FROM log ORDER BY t LIMIT 1)
  AND t >= TIMESTAMP '2026-01-01 00:00:00' AND t < TIMESTAMP '2026-02-01 00:00:00' AND NOT is_bot"""
SEARCHED = "search_phrase <> ''"


def most_frequent(keys: str, *, where: str = "true", also: str = "", offset: int = 0) -> str:
    return (
        f"SELECT {keys}, count(*) AS n{also} FROM log WHERE {where} GROUP BY {keys} "
        f"ORDER BY n DESC, {keys} LIMIT 10 OFFSET {offset}"
    )


def most_users(keys: str, *, where: str = "true", also: str = "") -> str:
    return (
        f"SELECT {keys}, count(DISTINCT user_id) AS n{also} FROM log WHERE {where} "
        f"GROUP BY {keys} ORDER BY n DESC, {keys} LIMIT 10"
    )


TEXTS = {
    "count": "SELECT count(*) FROM log",
    "count-where": "SELECT count(*) FROM log WHERE retries <> 0",
    "sums": "SELECT sum(retries), count(*), avg(screen_width) FROM log",
    "mean-id": "SELECT avg(user_id) FROM log",
    "users": "SELECT count(DISTINCT user_id) FROM log",
    "phrases": "SELECT count(DISTINCT search_phrase) FROM log",
    "time-range": "SELECT min(t), max(t) FROM log",
    "by-status": most_frequent("status", where="status <> 200"),
    "region-users": most_users("region"),
    "region-report": most_users("asn", also=", sum(retries), count(*), avg(screen_width)"),
    "source-users": most_users("utm_source", where="utm_source <> ''"),
    "device-users": most_users("browser_version, utm_source", where="utm_source <> ''"),
    "top-phrases": most_frequent("search_phrase", where=SEARCHED),
    "phrase-users": most_users("search_phrase", where=SEARCHED),
    "status-phrases": most_frequent("status, search_phrase", where=SEARCHED),
    "top-users": most_frequent("user_id"),
    "user-phrases": most_frequent("user_id, search_phrase"),
    "user-minutes": """SELECT user_id, extract(minute FROM t) AS m, search_phrase, count(*) AS n
      FROM log GROUP BY user_id, m, search_phrase
      ORDER BY n DESC, user_id, m, search_phrase LIMIT 10""",
    "one-request": "SELECT t FROM log WHERE response_bytes = 123456 ORDER BY t",
    "like": "SELECT count(*) FROM log WHERE url LIKE '%checkout%'",
    "like-phrases": most_frequent(
        "search_phrase", where=f"url LIKE '%checkout%' AND {SEARCHED}", also=", min(url)"
    ),
    "two-likes": most_frequent(
        "search_phrase",
        where=f"title LIKE '%kako%' AND url NOT LIKE '%.org/%' AND {SEARCHED}",
        also=", min(url), min(title), count(DISTINCT user_id)",
    ),
    "whole-rows": "SELECT * FROM log WHERE url LIKE '%checkout%' ORDER BY t LIMIT 10",
    "first-phrases": f"SELECT search_phrase FROM log WHERE {SEARCHED} ORDER BY t LIMIT 10",
    "least-phrases": f"SELECT search_phrase FROM log WHERE {SEARCHED} ORDER BY 1 LIMIT 10",
    "url-lengths": """SELECT host, avg(length(url)) AS l, count(*) FROM log WHERE url <> ''
      GROUP BY host HAVING count(*) > 10000 ORDER BY l DESC, host LIMIT 25""",
    "referrers": r"""SELECT regexp_replace(referrer, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS k,
      avg(length(referrer)) AS l, count(*), min(referrer) FROM log WHERE referrer <> ''
      GROUP BY k HAVING count(*) > 10000 ORDER BY l DESC, k LIMIT 25""",
    "many-sums": f"SELECT {', '.join(f'sum(screen_width + {n})' for n in range(90))} FROM log",
    "addresses": most_frequent(
        "status, client_ip", where=SEARCHED, also=", sum(retries), avg(screen_width)"
    ),
    "unique-filtered": most_frequent(
        "t, client_port", where=SEARCHED, also=", sum(retries), avg(screen_width)"
    ),
    "unique": most_frequent("t, client_port", also=", sum(retries), avg(screen_width)"),
    "top-urls": most_frequent("url"),
    "derived-keys": """SELECT response_bytes, response_bytes - 1, response_bytes - 2, count(*) AS n
      FROM log GROUP BY 1, 2, 3 ORDER BY n DESC, 1 LIMIT 10""",
    "site-urls": most_frequent("url", where=SITE),
    "site-titles": most_frequent("title", where=SITE, offset=1000),
    "site-sources": most_frequent("utm_source, utm_medium, referrer, url", where=SITE),
    "site-screens": most_frequent("screen_width, screen_height", where=f"{SITE} AND status = 404"),
    "site-minutes": f"""SELECT date_trunc('minute', t) AS m, count(*) FROM log WHERE {SITE}
      GROUP BY m ORDER BY m LIMIT 10 OFFSET 1000""",
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.analytics", description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="the size of a new log")
    parser.add_argument("--data", type=Path, help="the log's folder, made if missing")
    parser.add_argument("--writer", choices=weblog_data.WRITERS, default="pyarrow")
    harness.add_options(parser)
    parser.set_defaults(engines=["trawl", "duckdb"])
    options = parser.parse_args()

    folder = options.data or harness.DATA / f"weblog-{options.rows}"
    log = weblog_data.generate(folder, options.rows, options.writer)
    print(f"Web analytics over {os.path.relpath(log)}", flush=True)
    queries = [Query(name, text, ordered=True) for name, text in TEXTS.items()]
    return harness.run(options, {"log": log}, queries)


if __name__ == "__main__":
    sys.exit(main())
