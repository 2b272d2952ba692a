"""The built-in conditions."""

from datetime import date

from msgspec import structs

from homeagent_edge.contracts.rules import Condition, FormField, Reading
from homeagent_edge.contracts.scheduler import WALL_CLOCK
from homeagent_edge.sdk import InvalidError
from homeagent_edge.text.times import length_in_words

from .. import dates
from ..conditions import all_hold, any_holds
from ..readings import has_test
from ..registry import Case, ConditionType
from ..sun import SUN
from ..validation import Validator
from ..windows import checked_time, window
from .device_triggers import ANY_DEVICE_FIELDS
from .time_triggers import time_problem


class DeviceIs(ConditionType):
    """If a reading passes its test now.

    An unknown value, or a device out of reach, does not. But a rule for an alarm, or one that
    locks, closes or switches off, waits 12 hours for it, under a notice. Unless its trigger still
    holds, only those steps run late.

    {"device": "Heater", "property": "on", "equals": false}
    """

    key, title, depends_on = "device", "A device", "device"
    other_keys = *Reading.__struct_fields__, "for_seconds"

    def claims(self, part: Condition) -> bool:
        return bool(part.device or part.property or has_test(part)) and not part.any_device

    def check(self, part: Condition, validator: Validator) -> Condition:
        if not ((part.device or part.any_device) and has_test(part)):
            raise InvalidError("a condition needs a device, and equals, above or below")
        return self.engine.readings.checked(part, validator.area)

    def holds(self, condition: Condition, case: Case) -> bool | None:
        if case.only_time:
            return None
        return any_holds(
            self._holds_for(condition, one) for one in self.engine.readings.devices(condition)
        )

    def _holds_for(self, condition: Condition, device: str) -> bool | None:
        verdict = self.engine.readings.verdict(condition, device)
        if verdict and condition.for_seconds:
            return self.engine.durations.seconds(condition, device) >= condition.for_seconds
        return verdict

    def say(self, part: Condition) -> str:
        length = f" for at least {length_in_words(part.for_seconds)}" if part.for_seconds else ""
        return f"if {self.engine.readings.in_words(part)}{length}"


class AnyDeviceIs(DeviceIs):
    """If at least one device passes the test.

    {"any_device": true, "device_class": "window", "property": "open", "equals": true}
    """

    key, title, start = "any_device", "Any device, such as a window", True
    fields = ANY_DEVICE_FIELDS

    def claims(self, part: Condition) -> bool:
        return part.any_device


class _ByClock(ConditionType):
    depends_on = "time"

    def holds(self, condition: Condition, case: Case) -> bool | None:
        if self.uses_sun(condition) and not self.engine.sun.place:
            return None
        if case.moment is not None:
            return self.holds_at(condition, case.moment)
        wall = self.sdk.services.get(WALL_CLOCK)
        wall.check()
        return self.holds_at(condition, self.sdk.clock.time()) if wall.trusted else None

    def holds_at(self, condition: Condition, moment: float) -> bool:
        raise NotImplementedError

    def uses_sun(self, condition: Condition) -> bool:
        return condition.dark is not None or condition.after in SUN or condition.before in SUN

    def problem(self, part: Condition) -> str:
        return time_problem(self.engine, *SUN[: self.uses_sun(part)])

    def day(self, moment: float) -> date:
        return self.sdk.clock.local(moment).date()


class Window(_ByClock):
    """Between two times, on certain days, or both.

    An open end is midnight, but after sunset lasts until sunrise.

    {"after": "22:00", "before": "sunrise", "days": ["fri", "sat"]}
    """

    key, title, start = "after", "The time or the day", "sunset"
    other_keys = "before", "days"

    def claims(self, part: Condition) -> bool:
        return bool(part.after or part.before or part.days)

    def check(self, part: Condition, validator: Validator) -> Condition:
        after, before = checked_time(part.after), checked_time(part.before)
        if after and after == before:
            raise InvalidError(f"nothing is both after and before {after}")
        return structs.replace(part, after=after, before=before, days=dates.in_order(part.days))

    def holds_at(self, condition: Condition, moment: float) -> bool:
        return self.engine.windows.holds(condition, moment)

    def say(self, part: Condition) -> str:
        after, before = window(part)
        words = [f"between {after or 'midnight'} and {before or 'midnight'}"] * bool(
            after or before
        )
        if part.days:
            words.append(f"on any {dates.days_in_words(part.days).replace(' and ', ' or ')}")
        return " ".join(words)


class Dark(_ByClock):
    """By night or by day.

    {"dark": true, "margin_minutes": 30}
    """

    key, title, start = "dark", "Dark or light", True
    fields = (
        FormField("dark", "It is dark outside", "boolean", required=True),
        FormField("margin_minutes", "Dark begins this many minutes before sunset", "number"),
    )

    def claims(self, part: Condition) -> bool:
        return part.dark is not None

    def holds_at(self, condition: Condition, moment: float) -> bool:
        night, margin = Condition(after="sunset"), condition.margin_minutes * 60
        ends = [self.engine.windows.holds(night, moment + shift) for shift in (-margin, 0, margin)]
        return (any(ends) if margin > 0 else all(ends)) == condition.dark

    def say(self, part: Condition) -> str:
        text, margin = f"if it is {'dark' if part.dark else 'light'}", part.margin_minutes
        since = f"{length_in_words(abs(margin) * 60)} {'before' if margin > 0 else 'after'} sunset"
        return f"{text} (dark counts from {since})" if margin else text


class InSeason(_ByClock):
    """In that season.

    {"season": "summer"}
    """

    key, title, start = "season", "The season", "winter"
    fields = (FormField("season", "Season", "choice", True, dates.SEASONS),)

    def holds_at(self, condition: Condition, moment: float) -> bool:
        return dates.season_of(self.day(moment), self.engine.sun.place) == condition.season

    def say(self, part: Condition) -> str:
        return f"in {part.season}"


class BetweenDates(_ByClock):
    """Between two dates of any year.

    {"from_date": "12-01", "to_date": "01-06"}
    """

    key, title = "from_date", "The date"
    fields = (
        FormField("from_date", "First day", required=True, hint="Month and day, as in 12-01."),
        FormField("to_date", "Last day", required=True),
    )

    def check(self, part: Condition, validator: Validator) -> Condition:
        first, last = dates.checked(part.from_date), dates.checked(part.to_date or part.from_date)
        return structs.replace(part, from_date=first, to_date=last)

    def holds_at(self, condition: Condition, moment: float) -> bool:
        first, today, last = condition.from_date, f"{self.day(moment):%m-%d}", condition.to_date
        return first <= today <= last if first <= last else not last < today < first

    def say(self, part: Condition) -> str:
        first, last = dates.in_words(part.from_date), dates.in_words(part.to_date)
        return f"on {first}" if first == last else f"from {first} to {last}"


class SetOffBy(ConditionType):
    """If that trigger set the rule off.

    {"trigger": 1}
    """

    key, title, start = "trigger", "What set the rule off", 1
    fields = (FormField("trigger", "It was", "trigger", required=True),)

    def check(self, part: Condition, validator: Validator) -> Condition:
        if part.trigger > validator.trigger_count:
            raise InvalidError(f"the rule has no trigger {part.trigger}")
        return part

    def holds(self, condition: Condition, case: Case) -> bool | None:
        return None if case.trigger is None else case.trigger + 1 == condition.trigger

    def say(self, part: Condition) -> str:
        return f"if trigger {part.trigger} set it off"


class AnyOf(ConditionType):
    """If at least one of them holds.

    {"any_of": [{"dark": true}, {"season": "winter"}]}
    """

    key, title, start = "any_of", "Any of several", [{"device": ""}, {"device": ""}]
    fields = (FormField(key, "Any of", "conditions", required=True),)

    def check(self, part: Condition, validator: Validator) -> Condition:
        return structs.replace(part, any_of=validator.conditions(part.any_of))

    def holds(self, condition: Condition, case: Case) -> bool | None:
        return any_holds(self.engine.conditions.verdict(one, case) for one in condition.any_of)

    def say(self, part: Condition) -> str:
        return f"either {' or '.join(map(self.engine.wording.inner_condition, part.any_of))}"


class AllOf(ConditionType):
    """If all of them hold.

    {"all_of": [{"dark": true}, {"season": "winter"}]}
    """

    key, title, start = "all_of", "All of several", [{"device": ""}, {"device": ""}]
    fields = (FormField(key, "All of", "conditions", required=True),)

    def check(self, part: Condition, validator: Validator) -> Condition:
        return structs.replace(part, all_of=validator.conditions(part.all_of))

    def holds(self, condition: Condition, case: Case) -> bool | None:
        return all_hold(self.engine.conditions.verdict(one, case) for one in condition.all_of)

    def say(self, part: Condition) -> str:
        return " and ".join(map(self.engine.wording.inner_condition, part.all_of))


class Not(ConditionType):
    """The opposite. That of an unknown value is unknown, and does not hold.

    {"not": {"days": ["sun"]}}
    """

    key, title, start = "not", "Unless", {"device": ""}
    fields = (FormField(key, "Unless", "condition", required=True),)

    def claims(self, part: Condition) -> bool:
        return part.not_ is not None

    def check(self, part: Condition, validator: Validator) -> Condition:
        assert part.not_
        return structs.replace(part, not_=validator.conditions([part.not_])[0])

    def holds(self, condition: Condition, case: Case) -> bool | None:
        assert condition.not_
        verdict = self.engine.conditions.verdict(condition.not_, case)
        return None if verdict is None else not verdict

    def say(self, part: Condition) -> str:
        assert part.not_
        text = self.engine.wording.inner_condition(part.not_)
        return f"unless {text[3:]}" if text.startswith("if ") else f"except {text}"
