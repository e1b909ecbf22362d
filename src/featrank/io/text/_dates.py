"""Dates and times in the usual spellings. The order of day and month is never guessed."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from featrank._errors import InputError
from featrank._options.reading import option

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
}
_YEAR, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})(?P<s>[-/.]|\. )(?P<month>\d\d?)(?P=s)(?P<day>\d\d?)\.?",
        rf"(?P<first>\d\d?)(?P<s>[-/])(?P<second>\d\d?)(?P=s){_YEAR}",
        rf"(?P<first>\d\d?)\. ?(?P<second>\d\d?)\. ?{_YEAR}\.?",
        r"(?P<first>\d\d?) (?P<second>\d\d?) (?P<year>(?:19|20)\d\d)",
        rf"{_DAY}(?: de | of |[-/ ]?){_NAME}(?: de |, |[-/ ]?){_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
        rf"{_NAME}(?:, |[-/ ]|(?=\d{{4}})){_YEAR}",
        r"(?P<year>\d{4})[-/m](?P<month>\d\d)",
        r"(?P<month>\d\d?)[-/](?P<year>(?:19|20)\d\d)",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월] ?(?:(?P<day>\d\d?)[日일])?",
        r"(?P<year>\d{4})[- ]?q(?P<quarter>[1-4])",
        r"q(?P<quarter>[1-4])[-/ ](?P<year>\d{4})",
    )
]
_PLAIN_NUMBER = re.compile(r"-?\d*[.,]?\d*")
_WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = re.compile(
    r"(?:^|t|(?<=\d{4}):|,? (?:at )?)(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?"
    r" ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|[a-z]{2,3}t)?(?:([+-])(\d\d):?(\d\d)?)?$"
)
_YEAR_AFTER_CLOCK = re.compile(r"(.*?) +(\d\d?)( \d\d:\d\d.*)( \d{4})")  # as C and Java print
FIRST_SHORT_YEAR = 1940  # '39 is 2039
_LONGEST = 60

DateReadings = tuple[datetime | None, datetime | None]


def readings(text: str) -> DateReadings:
    """The moment that `text` names if the day comes first, and if the month does."""
    if len(text) > _LONGEST or _PLAIN_NUMBER.fullmatch(text):
        return None, None
    text = text.lower()
    if text[:1].isalpha() and (parts := _YEAR_AFTER_CLOCK.fullmatch(text)):
        text = parts.expand(r"\1 \2\4\3")
    clock = _CLOCK.search(text) if ":" in text else None
    if not clock:
        return _days(text)
    day_first, month_first = _days(text[: clock.start()])
    time = timedelta(seconds=_seconds(clock))
    return day_first and day_first + time, month_first and month_first + time


def seconds_of(text: str) -> float | None:
    """A time of day, such as 9:30 PM, as seconds after midnight."""
    clock = _CLOCK.match(text.lower())
    return _seconds(clock) if clock else None


def _seconds(clock: re.Match[str]) -> float:
    hour, minute, second, half, sign, zone_hours, zone_minutes = clock.groups("")
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    ahead = int(f"{sign}1") * (60 * int(zone_hours or 0) + int(zone_minutes or 0))
    return 3600 * hours + 60 * (int(minute) - ahead) + float(second.replace(",", ".") or 0)


def _fields(text: str) -> dict[str, str]:
    weekday = _WEEKDAY.match(text)
    text = text[weekday.end() :] if weekday else text
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(text):
            return found.groupdict("")
    return {}


@lru_cache(maxsize=1 << 14)
def _days(text: str) -> DateReadings:
    fields = _fields(text)
    if not fields:
        return None, None
    year = int(fields["year"])
    if len(fields["year"]) == 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    if "first" in fields:
        first, second = int(fields["first"]), int(fields["second"])
        return _day(year, second, first), _day(year, first, second)
    if "name" in fields:
        month = _MONTHS.get(fields["name"], 0)
    else:
        month = int(fields["month"]) if "month" in fields else 3 * int(fields["quarter"]) - 2
    day = _day(year, month, int(fields.get("day") or 1))
    return day, day


def _day(year: int, month: int, day: int) -> datetime | None:
    try:
        # Years 2 to 9998 leave room for a time and a zone.
        return datetime(min(max(year, 2), 9998), month, day)
    except ValueError:
        return None


def has_short_year(text: str) -> bool:
    return len(_fields(_CLOCK.sub("", text.lower())).get("year", "")) == 2


def by_pattern(text: str, pattern: str) -> datetime | None:
    """`text` read with a `strptime` pattern, in UTC if it has a zone."""
    try:
        moment = datetime.strptime(text, pattern)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError, re.error):
        return None


def settle(
    name: str, texts: list[str], pairs: list[DateReadings], order: str | None
) -> list[datetime | None]:
    """One moment for each text of a column, or None. Refuses to guess what 01/02/2024 means."""
    if order in ("day-first", "month-first"):
        return [pair[order == "month-first"] for pair in pairs]
    remedy = f"{option('date_format', 'day-first')} or {option('date_format', 'month-first')}"
    dated = [(text, pair) for text, pair in zip(texts, pairs, strict=True) if any(pair)]
    if dated and all(re.match(r"\d\d-(0\d|1[012])-([012]\d|3[01])\b", text) for text, _ in dated):
        raise InputError(
            f"Column {name!r} holds dates such as {dated[0][0]!r}, where the year could come "
            f"first or last. Pass {option('date_format', '%y-%m-%d')}, {remedy}."
        )
    day_first = next((text for text, pair in dated if not pair[1]), None)
    month_first = next((text for text, pair in dated if not pair[0]), None)
    if day_first and month_first:
        raise InputError(
            f"Column {name!r} mixes dates with the day first ({day_first!r}) and the month first "
            f"({month_first!r}). Correct the file, or keep one kind with {remedy}."
        )
    unclear = next((text for text, pair in dated if pair[0] != pair[1] and "." not in text[:3]), "")
    if unclear and not (day_first or month_first):
        raise InputError(
            f"Column {name!r} holds dates such as {unclear!r}, where the day or the month could "
            f"come first. Pass {remedy}."
        )
    return [pair[bool(month_first)] for pair in pairs]
