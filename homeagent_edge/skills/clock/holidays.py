"""The dates of well-known holidays."""

import calendar
from datetime import date, timedelta


def date_of(rule: str, year: int) -> date:
    """A rule is `12-25`, `easter -2`, or `11 thu 3 1`: the day after November's fourth Thursday."""
    match rule.split():
        case ["easter", after]:
            return _easter(year) + timedelta(int(after))
        case [month, weekday, nth, *later]:
            column = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"].index(weekday)
            weeks = calendar.Calendar().monthdayscalendar(year, int(month))
            days = [week[column] for week in weeks if week[column]]
            return date(year, int(month), days[int(nth)]) + timedelta(sum(map(int, later)))
    return date.fromisoformat(f"{year:04}-{rule}")


def _easter(year: int) -> date:
    """In the Western churches: the Sunday after the full moon that the Gregorian tables give."""
    cycle, century = year % 19, year // 100
    moon = (19 * cycle + 15 + century - century // 4 - (8 * century + 13) // 25) % 30
    full = date(year, 3, 21) + timedelta(moon - (moon == 29 or (moon == 28 and cycle > 10)))
    return full + timedelta(7 - full.isoweekday() % 7)
