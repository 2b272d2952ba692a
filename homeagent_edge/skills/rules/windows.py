"""Windows of time, such as from sunset to 22:00."""

from datetime import UTC, timedelta

from homeagent_edge.contracts.rules import Condition
from homeagent_edge.sdk import Clock
from homeagent_edge.text.times import time_of_day

from .dates import DAYS
from .sun import SUN, Sun


def checked_time(text: str) -> str:
    if not text or (text := text.strip().lower()) in SUN:
        return text
    at = time_of_day(text)
    return at.isoformat("seconds" if at.second else "minutes")


class Windows:
    def __init__(self, clock: Clock, sun: Sun) -> None:
        self._clock, self._sun = clock, sun

    def seconds_left(self, start: str, end: str, moment: float, offset: float) -> float:
        """Of a window that begins at `moment`, `offset` from `start`. 0 if it is empty today."""
        day = self._clock.local(moment - offset).date()
        evening = start == "sunset" and self._clock.local(moment - offset).hour < 12
        day += timedelta(_spans_midnight(start, end) - evening)  # it may set after midnight
        return max((self._sun.edge(end, day) or moment) - moment, 0)

    def holds(self, condition: Condition, moment: float) -> bool:
        """A window that spans midnight belongs to the day on which it begins."""
        after, before = window(condition)
        day, moment = self._clock.local(moment).date(), self._on_the_face(moment)
        begin = self._sun.edge(after, day) if after else None
        end = self._sun.edge(before, day) if before else None
        if (after and begin is None) or (before and end is None):
            return False
        begin = moment if begin is None else self._on_the_face(begin)
        end = moment + 1 if end is None else self._on_the_face(end)
        if after and before and _spans_midnight(after, before):
            if after in SUN and before in SUN and begin < end:  # it sets after midnight
                inside = begin <= moment < end
            else:
                inside = moment >= begin or moment < end
            day -= timedelta(moment < end)
        else:
            inside = begin <= moment < end
        return inside and (not condition.days or DAYS[day.weekday()] in condition.days)

    def _on_the_face(self, moment: float) -> float:
        """As the clock shows it, so that both passes of a repeated hour are alike."""
        return self._clock.local(moment).replace(tzinfo=UTC).timestamp()


def window(condition: Condition) -> tuple[str, str]:
    """An open end is midnight, except that "after sunset" lasts as long as it is dark."""
    if condition.after == "sunset" and not condition.before:
        return "sunset", "sunrise"
    return condition.after, condition.before


def _spans_midnight(after: str, before: str) -> bool:
    """The sun's times move, so "from sunset to 21:00" is empty in summer, not all night."""
    if after not in SUN and before not in SUN:
        return time_of_day(after) > time_of_day(before)
    return _is_late(after) and not _is_late(before)


def _is_late(at: str) -> bool:
    return at == "sunset" if at in SUN else time_of_day(at).hour >= 12
