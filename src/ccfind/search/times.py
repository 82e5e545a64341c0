"""Times as people write them: after `--since` and `--until`, and in passing in a query."""

import re
from datetime import date, datetime, time, timedelta

Span = tuple[int, int]  # its first and last moment, in Unix ms

UNITS = {"min": "minute", "h": "hour", "d": "day", "w": "week", "m": "month", "y": "year"}
SECONDS = {"minute": 60, "hour": 3600, "day": 86_400, "week": 7 * 86_400}
COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "four": 4}
COUNTS |= {"five": 5, "six": 6}
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
FORMS = (
    "90min, 3h, 7d, 2w, 1m (a month), 1y, today, yesterday, monday, 'last week', '2 days ago', "
    "2026-03-01 or 2026-03-01T14:30"
)

MONTH, NUMBER = "|".join(MONTHS), r"\d\d?(?:st|nd|rd|th)?"
AGO = rf"(\d+|{'|'.join(COUNTS)}) ?({'|'.join(UNITS.values())}|min)s? ago"
PERIOD = r"(this|last) (week|month|year)"
WEEKDAY = rf"(last )?({'|'.join(DAYS)})"
DATE = rf"(?:({NUMBER}) (?:of )?)?({MONTH})(?: ({NUMBER})\b)?(?:,? (\d{{4}}))?"
# Some need a word before them: "may" is also a verb, and a date in a pasted log is not when the session was.
LEAD = "on|in|from|during|around|last|early|late"
BY_ITSELF = rf"today|yesterday|{AGO}|{PERIOD}|last (?:{'|'.join(DAYS)})|(?=\d|[a-z]+,? \d){DATE}"
AFTER_LEAD = rf"{DATE}|{'|'.join(DAYS)}|20\d\d(?:-\d\d-\d\d)?"
IN_PASSING = (
    rf"(?i)(?<!\S)(?:(?:(?:{LEAD}) )??(?P<a>{BY_ITSELF})|(?:{LEAD}) (?P<b>{AFTER_LEAD}))(?=[,.?!;]*(?!\S))"
)


def parse_time(text: str, end_of_day: bool = False, now: datetime | None = None) -> int:
    """Parse a time as Unix ms. A day, week or month means its start, or with `end_of_day` its end."""
    try:
        return _span(" ".join(text.lower().split()), now or datetime.now())[end_of_day]
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{text!r} is not a time; use {FORMS}") from None


def time_in(text: str, now: datetime | None = None) -> tuple[re.Match[str], Span] | None:
    """Find a time that a sentence names. Return the match, and the span of time that it roughly means."""
    now = now or datetime.now()
    for found in re.finditer(IN_PASSING, text):
        try:
            start, end = _span((found["a"] or found["b"]).lower(), now)
        except (ValueError, OverflowError, OSError):
            continue
        if not 0 <= start <= _ms(now):
            continue
        vagueness = (_ms(now) - start) // 4 if start == end else 0  # "three weeks ago" is a guess
        return found, (start - vagueness, end + vagueness)
    return None


def _span(text: str, now: datetime) -> Span:
    today = now.date()
    if ago := re.fullmatch(r"(\d+) ?(min|[hdwmy])", text) or re.fullmatch(AGO, text):
        count, unit = COUNTS.get(ago[1]) or int(ago[1]), UNITS.get(ago[2], ago[2])
        if unit in SECONDS:
            moment = _ms(now) - count * SECONDS[unit] * 1000
        else:
            moment = _ms(_months_before(now, count * (12 if unit == "year" else 1)))
        return moment, moment
    if text in ("today", "yesterday"):
        return _days(today - timedelta(1 if text == "yesterday" else 0))
    if weekday := re.fullmatch(WEEKDAY, text):
        back = (today.weekday() - DAYS.index(weekday[2])) % 7
        if not back and weekday[1]:  # on a Monday, "last monday" is a week ago
            back = 7
        return _days(today - timedelta(back))
    if period := re.fullmatch(PERIOD, text):
        back = period[1] == "last"
        if period[2] == "week":
            return _days(today - timedelta(today.weekday() + 7 * back), 7)
        return (
            _months(today.year, today.month - back)
            if period[2] == "month"
            else _months(today.year - back, 1, 12)
        )
    if named := re.fullmatch(DATE, text):
        month, day = MONTHS.index(named[2]) + 1, int((named[1] or named[3] or "0").rstrip("stndrh"))
        year = int(named[4] or today.year - ((month, day) > (today.month, today.day)))
        return _days(date(year, month, day)) if day else _months(year, month)
    if re.fullmatch(r"20\d\d", text):
        return _months(int(text), 1, 12)
    if len(text) <= 10:
        return _days(date.fromisoformat(text))
    return (moment := _ms(datetime.fromisoformat(text.upper()))), moment


def _days(first: date, count: int = 1) -> Span:
    start, following = (datetime.combine(first + timedelta(days), time()) for days in (0, count))
    return _ms(start), _ms(following) - 1


def _months(year: int, month: int, count: int = 1) -> Span:
    start, following = (_months_before(datetime(year, 1, 1), 1 - month - more) for more in (0, count))
    return _ms(start), _ms(following) - 1


def _months_before(moment: datetime, count: int) -> datetime:
    from calendar import monthrange

    year, month = divmod(moment.year * 12 + moment.month - 1 - count, 12)
    return moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))


def _ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
