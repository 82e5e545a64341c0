"""Times as people read them."""

import time
from functools import cache, lru_cache

AGES = ((365 * 86_400, "y"), (30 * 86_400, "mo"), (7 * 86_400, "w"), (86_400, "d"), (3600, "h"), (60, "m"))


def local(ms: int, layout: str = "%Y-%m-%d %H:%M") -> str:
    return _minute(ms // 60_000, layout)


@lru_cache(1)
def _minute(minute: int, layout: str) -> str:
    """Format a minute. The cache helps because consecutive messages often share one."""
    return time.strftime(layout, time.localtime(minute * 60))


def local_date(ms: int) -> str:
    return _date(*time.localtime(ms // 1000)[:3])


@cache
def _date(year: int, month: int, day: int) -> str:
    return f"{year}-{month:02}-{day:02}"


def age(ms: int, now: float) -> str:
    seconds = now - ms / 1000
    for length, unit in AGES:
        if seconds >= length:
            return f"{int(seconds // length)}{unit} ago"
    return "now"
