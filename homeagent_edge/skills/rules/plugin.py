"""Registers the rules as a plugin."""

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.rules import RULES
from homeagent_edge.sdk import Plugin, Sdk

from .dependents import RuleDependents
from .drafts import Drafts
from .editor import Editor
from .engine import Engine
from .routes import RuleRoutes
from .tools import RuleTools
from .views import Views
from .watches import WatchRoutes


class RulesPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        engine = Engine(sdk)
        await engine.load()
        home, dependents = sdk.services.get(HOME), RuleDependents(engine)
        sdk.own(home.add_dependents(dependents))
        sdk.own(home.follow_areas(dependents.move_area))
        views = Views(sdk, engine)
        editor = Editor(sdk, engine, views)
        sdk.services.provide(RULES, engine)
        RuleRoutes(sdk, engine, editor, views)
        WatchRoutes(sdk, engine)
        sdk.intents.load(f"{__package__}.intents", lambda: bool(engine.phrases()))
        Drafts(sdk, engine)
        for tool in RuleTools(sdk, engine, editor, views).all():
            sdk.tools.add(tool)
