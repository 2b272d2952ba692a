"""Sentences about timers, alarms, reminders and commands for later."""

from homeagent_edge.language.skill import Skill

from .changes import timer_change, timer_list, timer_read, timer_read_any, timer_reset
from .ending import stopwatch, timer_cancel, timer_cancel_others, timer_snooze, timer_stop
from .grammar import EN
from .later import for_a_while, scheduled
from .reminders import remind
from .setting import (
    sleep_timer,
    timer_another,
    timer_asked,
    timer_named,
    timer_set,
    timer_unitless,
    wake,
)

SKILL = Skill(
    EN,
    [
        *(timer_set, timer_asked, timer_named, timer_unitless, sleep_timer, wake, remind),
        *(timer_list, timer_read, timer_read_any, timer_change, timer_reset, timer_cancel),
        *(timer_stop, timer_snooze, scheduled, for_a_while, stopwatch),
        *(timer_another, timer_cancel_others),
    ],
)
