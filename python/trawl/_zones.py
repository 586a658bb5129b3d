"""The time zone that a fetched timestamp is shown in."""

import datetime
import zoneinfo


def zone_named(name: str) -> datetime.tzinfo:
    """`name` is as in an Arrow type: "Europe/Oslo" or "+05:30"."""
    if name == "UTC":
        return datetime.UTC
    try:
        if name.startswith(("+", "-")):
            return datetime.datetime.strptime(name, "%z").tzinfo or datetime.UTC
        return zoneinfo.ZoneInfo(name)
    except (ValueError, zoneinfo.ZoneInfoNotFoundError):
        return datetime.UTC  # Python lacks a zone that the engine knows. The instant is the same.
