"""The times that `--since` and `--until` take."""

import re
from datetime import date, datetime, time, timedelta

UNIT_SECONDS = {"min": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
UNIT_MONTHS = {"m": 1, "y": 12}
FORMS = "90min, 3h, 7d, 2w, 1m (a month), 1y, today, yesterday, 2026-03-01 or 2026-03-01T14:30"


def parse_time(text: str, end_of_day: bool = False, now: datetime | None = None) -> int:
    """Unix ms. A day stands for its start, or with `end_of_day` for its last moment."""
    now, word = now or datetime.now(), text.strip().lower()
    try:
        if ago := re.fullmatch(r"(\d+) ?(min|[hdwmy])", word):
            count, unit = int(ago[1]), ago[2]
            if unit in UNIT_SECONDS:
                return int((now.timestamp() - count * UNIT_SECONDS[unit]) * 1000)
            return _ms(_months_before(now, count * UNIT_MONTHS[unit]))
        if word in ("today", "yesterday"):
            day = now.date() - timedelta(days=word == "yesterday")
        elif len(word) <= 10:
            day = date.fromisoformat(word)
        else:
            return _ms(datetime.fromisoformat(word.upper()))
        return _ms(datetime.combine(day + timedelta(days=end_of_day), time())) - end_of_day
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{text!r} is not a time; use {FORMS}") from None


def _months_before(moment: datetime, count: int) -> datetime:
    from calendar import monthrange

    year, month = divmod(moment.year * 12 + moment.month - 1 - count, 12)
    return moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))


def _ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
