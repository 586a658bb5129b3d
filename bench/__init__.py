"""Benchmarks that run Trawl beside other engines. Run one as `python -m bench.NAME --help`."""
