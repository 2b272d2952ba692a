"""The clock's intents and types of slot."""

from homeagent_edge.language.skill import Skill
from homeagent_edge.language.slots import any_run_of

from . import dates, times

SKILL = Skill(
    times.EN,
    [
        *(times.clock, times.clock_there, times.clock_elsewhere, times.clock_unknown_place),
        *(times.time_convert, times.time_difference, times.time_zone),
        *(dates.tell_date, dates.date_follow_up, dates.date_check, dates.period, dates.leap_year),
        *(dates.month_length, dates.days_until, dates.days_left, dates.sun),
    ],
    {
        "_": any_run_of(times.EN["asking"]),
        "place": times.place_slot,
        "next_place": times.next_place_slot,
        "later": times.later_slot,
        "day": dates.day_slot,
        "near_day": dates.near_day_slot,
        "next_day": dates.next_day_slot,
    },
)
