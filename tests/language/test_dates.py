"""Dates in their usual forms. The phrases are model-labelled."""

from datetime import date

import pytest

from homeagent_edge.language.said import written
from homeagent_edge.language.times.timing import whole_timing

WEDNESDAY = date(2027, 3, 10)
DATES = {
    "2028-03-03": "3 March|March 3rd|the third of March|on March the third|3rd Mar|2028-03-03"
    "|march third twenty twenty eight|March 3, 2028|3/3/2028|3 march next year",
    "2027-03-21": "the twenty first|the 21st|twenty-first of March|the 21st of this month"
    "|21/3/2027|3/21/2027|Sunday the 21st|march twenty one|Sunday next week|a week on Sunday",
    "2027-03-12": "Friday|next Friday|this coming Friday|the day after tomorrow|in two days",
    "2027-03-17": "next Wednesday|in a week|a week from today|six days after tomorrow",
    "2027-03-24": "in two weeks|in a fortnight|14 days from now|in 2 weeks time",
    "2027-03-03": "last Wednesday|a week ago|3 March this year|Wednesday last week",
    "2027-04-05": "the fifth|the 5th of next month",
    "2027-05-10": "in two months|2 months from now",
    "2026-03-10": "a year ago",
    "2028-02-29": "29 February",
    "1984-07-04": "the fourth of July nineteen eighty four|July 4 1984",
    "None": "30 February|29 February 2027|3/4/2028|the second|the 2nd floor|in 99999999 days|at 6",
}


@pytest.mark.parametrize(("day", "phrases"), DATES.items())
def test_a_date_is_read(day, phrases):
    for phrase in phrases.split("|"):
        timing = whole_timing(written(phrase))
        assert str(timing and timing.date_from(WEDNESDAY)) == day, phrase
