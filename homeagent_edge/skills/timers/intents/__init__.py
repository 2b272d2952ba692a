"""Sentences about timers, alarms, reminders and commands for later."""

from homeagent_edge.language.skill import Skill

from .changes import timer_change, timer_list, timer_reset
from .grammar import EN
from .later import for_a_while, scheduled
from .setting import alert, remind, sleep_timer, timer_named, timer_set, timer_unitless, wake

SKILL = Skill(
    EN,
    [
        *(timer_set, timer_named, timer_unitless, sleep_timer, wake, alert, remind),
        *(timer_list, timer_change, timer_reset, scheduled, for_a_while),
    ],
)
