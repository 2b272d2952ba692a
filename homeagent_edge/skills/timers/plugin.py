"""Registers the timers as a plugin."""

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.timers import TIMERS
from homeagent_edge.sdk import Plugin, Sdk

from .dependents import TimerDependents
from .editing import TimerEditor
from .notifications import Notifier
from .retries import Retries
from .ringing import Ringer
from .routes import TimerRoutes
from .service import TimerService
from .store import TimerStore
from .temporary import Temporary
from .tools import add_tools
from .unanswered import Unanswered
from .wording import Wording


class Timers:
    def __init__(
        self,
        store: TimerStore,
        temporary: Temporary,
        ringer: Ringer,
        editor: TimerEditor,
        unanswered: Unanswered,
    ) -> None:
        self.sounding_for = unanswered.sounding_for
        self.silence = unanswered.silence
        self.just_rang = editor.recently_rung.just_heard
        self.choices = editor.choices
        self.visible_to = store.visible_to
        self.seconds_left = store.seconds_left
        self.set_for = temporary.set_for
        self.catch_up = ringer.catch_up
        self.follow_up = ringer.follow_up
        self.opens = ringer.opens


class TimersPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        store = TimerStore(sdk)
        wording = Wording(sdk.clock, home := sdk.services.get(HOME))
        await (unanswered := Unanswered(sdk, store)).open()
        temporary, notifier = Temporary(sdk, store), Notifier(sdk, store, unanswered)
        retries = Retries(sdk, store, temporary, wording, notifier)
        ringer = Ringer(sdk, store, temporary, wording, notifier, retries)
        await store.open(ringer.on_due)
        retries.resume()
        editor = TimerEditor(sdk, store, wording)
        service = TimerService(sdk, store, temporary, wording, editor)
        timers = Timers(store, temporary, ringer, editor, unanswered)
        sdk.services.provide(TIMERS, timers)
        sdk.own(home.add_dependents(dependents := TimerDependents(store, wording)))
        sdk.own(home.follow_areas(dependents.move_area))
        add_tools(sdk, service, editor, unanswered)
        TimerRoutes(sdk, store, service, editor, wording, unanswered)
        sdk.intents.load(f"{__package__}.intents")
