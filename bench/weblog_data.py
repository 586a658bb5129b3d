"""A seeded web log of 60 columns, in no useful order, as two writers leave it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench import writers

WRITERS = ("pyarrow", "duckdb")
SEED = 2026
# pyarrow's default for a row group.
CHUNK_ROWS = 1 << 20
FIRST_MICROSECOND = 1_767_225_600_000_000
MICROSECONDS_BETWEEN_ROWS = 800_000
CHECKOUT_SHARE = 0.0002
SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeiou"]


def _join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


class _Draws:
    """Random columns of one length."""

    def __init__(self, rows: int, seed: int) -> None:
        self._rows = rows
        self._random = np.random.default_rng(seed)

    def uniform(self, count: int) -> npt.NDArray[np.int64]:
        return self._random.integers(count, size=self._rows)

    def skewed(self, count: int) -> npt.NDArray[np.int64]:
        """Ranks below `count`, about as Zipf's law has them."""
        return ((count + 1.0) ** self._random.random(self._rows)).astype(np.int64) - 1

    def flag(self, share: float) -> pa.Array:
        return pa.array(self._random.random(self._rows) < share)

    def amount(self, median: float, kind: pa.DataType) -> pa.Array:
        values = self._random.lognormal(np.log(median), 1, self._rows)
        return pa.array(values.round(2 if pa.types.is_floating(kind) else 0)).cast(kind)

    def pick(self, values: pa.Array | Sequence[object]) -> pa.Array:
        return pa.array(values).take(self.skewed(len(values)))

    def sometimes(self, share: float, values: pa.Array) -> pa.Array:
        return pc.if_else(self.flag(share), values, None)

    def characters(self, length: int, alphabet: bytes = b"0123456789abcdef") -> pa.Array:
        places = self._random.integers(len(alphabet), size=self._rows * length, dtype=np.uint8)
        data = pa.py_buffer(np.frombuffer(alphabet, np.uint8)[places])
        return pa.Array.from_buffers(pa.binary(length), self._rows, [None, data]).cast(pa.string())

    def number(self, count: int) -> pa.Array:
        return pa.array(self.uniform(count)).cast(pa.string())

    def word(self) -> pa.Array:
        return _join(*(pa.array(SYLLABLES).take(self.uniform(len(SYLLABLES))) for _ in range(3)))


def _pool(size: int) -> _Draws:
    """Draws the values that rows choose among, which are the same for every chunk."""
    return _Draws(size, SEED + size)


def _request(draw: _Draws) -> dict[str, pa.Array]:
    words = _pool(20_000).word()
    sites = _join(_pool(300).word(), _pool(300).pick([".com", ".org", ".de", ".io"]))
    host = _join(pc.if_else(draw.flag(0.5), "www.", "m."), draw.pick(sites))
    section = pc.if_else(draw.flag(CHECKOUT_SHARE), "checkout", draw.pick(words[:40]))
    item = _join("/item/", draw.characters(5, b"0123456789"), "-", draw.pick(words))
    referrer = _join("https://", draw.pick(sites), "/", draw.pick(words), "/", draw.pick(words))
    return {
        "request_id": draw.characters(32),
        "method": draw.pick(["GET", "POST", "HEAD", "PUT", "DELETE"]),
        "protocol": draw.pick(["HTTP/2", "HTTP/1.1", "HTTP/3"]),
        "host": host,
        "url": _join("https://", host, "/", section, item, "?page=", draw.number(30)),
        "title": _join(draw.pick(words), " ", draw.pick(words), " ", draw.pick(words), " | ", host),
        "referrer": draw.sometimes(0.7, referrer),
        "search_phrase": draw.sometimes(0.15, _join(draw.pick(words), " ", draw.pick(words))),
        "utm_source": draw.sometimes(0.2, draw.pick(words[:50])),
        "utm_medium": draw.sometimes(0.2, draw.pick(["cpc", "email", "social", "banner"])),
        "utm_campaign": draw.sometimes(0.2, draw.pick(words[:2_000])),
        "request_bytes": draw.amount(600, pa.int32()),
        "tls_version": draw.pick(["TLSv1.3", "TLSv1.2"]),
        "tls_cipher": draw.pick(["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384"]),
    }


def _visitor(draw: _Draws) -> dict[str, pa.Array]:
    agent, network, place = _pool(3_000), _pool(200_000), _pool(10_000)
    systems = ["Android", "Windows", "iOS", "macOS", "Linux"]
    browsers = ["Chrome", "Safari", "Firefox", "Edge", "Opera"]
    agents = _join(
        *("Mozilla/5.0 (", agent.pick(systems), " ", agent.number(18), ") AppleWebKit/537.36 "),
        *("(KHTML, like Gecko) ", agent.pick(browsers), "/", agent.number(140), ".0"),
    )
    addresses = pc.binary_join_element_wise(*(network.number(256) for _ in range(4)), ".")
    city = draw.skewed(10_000)
    return {
        "user_id": draw.sometimes(0.6, draw.pick(pa.array(_pool(500_000).uniform(1 << 62)))),
        "session_id": draw.pick(_pool(600_000).characters(16)),
        "client_ip": draw.pick(addresses),
        "client_port": pa.array(32_768 + draw.uniform(28_000), pa.int32()),
        "asn": pa.array(draw.skewed(60_000), pa.int32()),
        "country": place.pick(_pool(200).characters(2, b"ABCDEFGHIKLMNPRSTUZ")).take(city),
        "region": place.pick(_pool(1_500).word()).take(city),
        "city": place.word().take(city),
        "latitude": pa.array((place.uniform(1_300_000) / 1e4 - 60)[city]),
        "longitude": pa.array((place.uniform(3_600_000) / 1e4 - 180)[city]),
        "utc_offset_minutes": pa.array((place.uniform(24) * 60 - 660)[city], pa.int16()),
        "language": draw.pick(["en-US", "zh-CN", "es-ES", "de-DE", "fr-FR", "pt-BR", "ja-JP"]),
        "user_agent": draw.pick(agents),
        "browser": draw.pick(browsers),
        "browser_version": pa.array(140 - draw.skewed(60), pa.int16()),
        "os": draw.pick(systems),
        "device": draw.pick(["phone", "desktop", "tablet", "tv"]),
        "screen_width": draw.pick([390, 1920, 412, 1366, 2560, 820]).cast(pa.int16()),
        "screen_height": draw.pick([844, 1080, 915, 768, 1440, 1180]).cast(pa.int16()),
        "is_bot": draw.flag(0.08),
        "is_new_visitor": draw.flag(0.3),
        "has_consented": draw.flag(0.75),
        "experiment": draw.sometimes(0.4, pa.array(draw.uniform(24), pa.int32())),
    }


def _response(draw: _Draws) -> dict[str, pa.Array]:
    timings = {"dns": 8, "connect": 20, "tls": 30, "first_byte": 120, "render": 700, "load": 1500}
    return {
        "status": draw.pick([200, 200, 200, 304, 302, 404, 403, 500, 503]).cast(pa.int16()),
        "response_bytes": draw.amount(30_000, pa.int64()),
        "content_type": draw.pick(["text/html", "application/json", "image/webp", "text/css"]),
        "content_encoding": draw.sometimes(0.8, draw.pick(["br", "gzip", "zstd"])),
        "cache_status": draw.pick(["HIT", "MISS", "EXPIRED", "BYPASS"]),
        "edge": draw.pick(_pool(120).characters(3, b"ABCDEFGHIKLMNPRSTUZ")),
        "backend": draw.pick(_join("app-", _pool(400).characters(8))),
        "release": draw.pick(_pool(30).characters(7)),
        "trace_id": draw.sometimes(0.1, draw.characters(32)),
        "error": draw.sometimes(
            0.02, _join("upstream timed out after ", draw.number(9_000), " ms")
        ),
        "retries": pa.array(draw.skewed(3), pa.int8()),
        "backend_ms": draw.amount(40, pa.float64()),
        **{f"{name}_ms": draw.amount(median, pa.int32()) for name, median in timings.items()},
        "scroll_percent": pa.array(draw.uniform(101), pa.int8()),
        "clicks": pa.array(draw.skewed(40), pa.int16()),
        "order_value": draw.sometimes(0.03, draw.amount(45, pa.float64())),
        "is_bounce": draw.flag(0.4),
    }


def _write_with_pyarrow(path: Path, rows: int) -> None:
    # No two rows have one time, so an order by it leaves no choice.
    order = np.random.default_rng(SEED).permutation(rows)
    writer = None
    for first in range(0, rows, CHUNK_ROWS):
        slots = order[first : first + CHUNK_ROWS]
        draw = _Draws(len(slots), SEED + first + 1)
        times = slots * MICROSECONDS_BETWEEN_ROWS + draw.uniform(MICROSECONDS_BETWEEN_ROWS)
        t = pa.array(FIRST_MICROSECOND + times, pa.timestamp("us"))
        chunk = pa.table({"t": t, **_request(draw), **_visitor(draw), **_response(draw)})
        writer = writer or pq.ParquetWriter(path, chunk.schema, write_page_index=True)
        writer.write_table(chunk)
    if writer:
        writer.close()


def generate(folder: Path, rows: int, writer: str) -> Path:
    """Returns the writer's file in `folder`, having written it if it is missing."""
    folder.mkdir(parents=True, exist_ok=True)
    original = folder.resolve() / "pyarrow.parquet"
    if not original.exists():
        partial = original.with_suffix(".partial")
        _write_with_pyarrow(partial, rows)
        partial.rename(original)
    return writers.rewrite(original, original.with_stem(writer), writer, "snappy")
