"""The tools through which models and the local parser reach timers."""

from functools import partial

from homeagent_edge.sdk import Sdk, typed_tool

from .editing import Change, TimerEditor
from .matching import Match, Which
from .service import NewTimer, TimerService
from .stopwatch import Press, press
from .unanswered import Snooze, Stop, Unanswered

_SET = (
    "Set a timer, a reminder (message) or delayed device actions, in `seconds` or `at` 19:00 or"
    " 2027-01-31T19:00. for_seconds changes the devices back after that long."
)
_CANCEL = "Cancel a timer or reminder. `all` takes alarms or reminders only with their `kind`."
_CHANGE = "Pause, resume, lengthen or shorten a timer. `seconds` picks one by its length."


def add_tools(sdk: Sdk, service: TimerService, editor: TimerEditor, unanswered: Unanswered) -> None:
    tool = partial(typed_tool, on_demand=True, no_memory=True)
    for made in (
        tool("timer_set", _SET, service.set, NewTimer, on_demand=False),
        tool("timer_list", "List timers and reminders.", service.read, Which, read_only=True),
        tool("timer_cancel", _CANCEL, editor.cancel, Match),
        tool("timer_change", _CHANGE, editor.change, Change),
        tool("timer_stop", "Stop a timer or alarm that is ringing.", unanswered.stop, Stop),
        tool("timer_snooze", "Have what is ringing ring again later.", unanswered.snooze, Snooze),
        tool("stopwatch", "Start, stop or read the stopwatch.", partial(press, sdk), Press),
    ):
        sdk.tools.add(made)
