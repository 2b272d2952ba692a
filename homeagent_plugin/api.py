"""Every SDK call, defined once. The client, the hub, Lua's binding and mock, and the reference
are all derived from this. `@call` gives each method its body."""

# mypy: disable-error-code="empty-body"
# ruff: noqa: A002
from __future__ import annotations

from .calls import CALLS, Group, call

__all__ = ["CALLS", "Calls"]

TYPE_CHECKING = False  # importing `typing` would add to every plugin's memory
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .calls import Invoke

    Json = dict[str, Any]
    Records = list[Json]
    Texts = list[str]
    Function = Callable[..., Any]
    Cancel = Callable[[], None]

EMPTY: Json = {}


class Calls(Group):
    def __init__(self, invoke: Invoke) -> None:
        super().__init__(invoke)
        self.json = JsonCalls(invoke)
        self.tools = ToolsCalls(invoke)
        self.intents = IntentsCalls(invoke)
        self.hooks = HooksCalls(invoke)
        self.settings = SettingsCalls(invoke)
        self.storage = StorageCalls(invoke)
        self.events = EventsCalls(invoke)
        self.cron = CronCalls(invoke)
        self.rules = RulesCalls(invoke)
        self.http = HttpCalls(invoke)
        self.devices = DevicesCalls(invoke)
        self.memory = MemoryCalls(invoke)
        self.doc = DocCalls(invoke)
        self.knowledge = KnowledgeCalls(invoke)
        self.text_memory = TextMemoryCalls(invoke)
        self.social = SocialCalls(invoke)
        self.llm = LlmCalls(invoke)
        self.plugin_mgr = PluginMgrCalls(invoke)
        self.providers = ProvidersCalls(invoke)
        self.ui = UiCalls(invoke)
        self.alerts = AlertsCalls(invoke)

    @call("log")
    def log(self, level: str, message: object) -> None:
        """Write to the plugin's log."""

    @call("session.info", "", "*")
    def session(self) -> Json:
        """`plugin`, `data_dir` and, during a call, `channel`, `conversation`, `user`, `role`,
        `area`."""

    @call("lifecycle.autoRestart")
    def set_auto_restart(self, enabled: bool) -> None:
        """Whether to be restarted after a crash; on by default."""

    @call("doctor.addCheck")
    def add_check(self, fn: Function) -> Cancel:
        """`fn()` tells the doctor what is wrong, as text, or gives nothing if all is well."""

    @call("api.register")
    def register_api(self, name: str) -> None:
        """No effect. The original HomeAgent's plugins call it."""

    @call("tool.register", "tools.register")
    def register_tool(self, name: str, def_: Json, fn: Function) -> None:
        """Offer a tool; `fn(args)` gives its result."""

    @call()
    def use(self, fn: Function) -> None:
        """Middleware: `fn(name, args, next)` wraps the plugin's own tools, and goes on with
        `next(args)`."""

    @call("io.setToolBlocks", "tools.register")
    def set_tool_blocks(self, blocks: Records) -> None:
        """Attach text or images to the running tool's result."""

    @call("stage.register", "hooks.register")
    def register_stage(self, stage: str, fn: Function, scope: str = "global") -> None:
        """`fn(ctx)` edits the context; the scope may be `own_tools`."""

    @call("output.register", "channels")
    def register_output_channel(
        self, name: str, caps: int, desc: str, def_: Json, fn: Function
    ) -> None:
        """`fn({payload, type, meta})` sends; `caps` adds up 1 text, 2 file, 4 image, 8 audio, 16
        structured."""

    @call("input.register", "channels")
    def register_input_channel(self, name: str, def_: Json = EMPTY) -> None:
        """Name a source of input, with its `no_memory` and `cleaner`."""

    @call("output.unregister", "channels")
    def unregister_output_channel(self, name: str) -> None:
        """Take an output channel back."""

    @call("io.injectText", "input")
    def inject_text(self, source: str, channel: str, text: str) -> None:
        """Say a sentence to the hub, as if typed, and do not wait for the reply."""

    @call("io.injectText", "input")
    def inject_text_opts(
        self, source: str, channel: str, text: str, opts: Json = EMPTY, **options: Any
    ) -> None:
        """`inject_text` with options: `no_memory`, `cleaner_name`."""

    @call("io.injectTextNoMem", "input")
    def inject_text_no_memory(self, source: str, channel: str, text: str) -> None:
        """`inject_text`, and the sentence is not remembered."""

    @call("io.injectInterrupt", "input")
    def inject_interrupt(self, source: str, channel: str, text: str) -> None:
        """Cancel that conversation's model call, then `inject_text`."""

    @call("io.injectInterrupt", "input")
    def inject_interrupt_opts(
        self, source: str, channel: str, text: str, opts: Json = EMPTY, **options: Any
    ) -> None:
        """`inject_interrupt` with options."""

    @call("io.injectMedia", "input")
    def inject_input_media(self, source: str, channel: str, text: str, blocks: Records) -> None:
        """`inject_text` with images."""

    @call("io.injectMedia", "input")
    def inject_input_media_opts(
        self,
        source: str,
        channel: str,
        text: str,
        blocks: Records,
        opts: Json = EMPTY,
        **options: Any,
    ) -> None:
        """`inject_text` with images and options."""

    @call("io.injectInterruptMedia", "input")
    def inject_interrupt_media(self, source: str, channel: str, text: str, blocks: Records) -> None:
        """`inject_interrupt` with images."""

    @call("io.injectInterruptMedia", "input")
    def inject_interrupt_media_opts(
        self,
        source: str,
        channel: str,
        text: str,
        blocks: Records,
        opts: Json = EMPTY,
        **options: Any,
    ) -> None:
        """`inject_interrupt` with images and options."""

    @call("io.injectInputSync", "input", "reply")
    def inject_input_sync(self, source: str, channel: str, text: str) -> str:
        """Say a sentence to the hub and give its reply; not in Lua."""

    @call("io.injectInputSync", "input", "reply")
    def inject_input_sync_opts(
        self, source: str, channel: str, text: str, opts: Json = EMPTY, **options: Any
    ) -> str:
        """`inject_input_sync` with options."""

    @call("io.injectMediaSync", "input", "reply")
    def inject_input_media_sync(self, source: str, channel: str, text: str, blocks: Records) -> str:
        """`inject_input_sync` with images."""

    @call("io.injectMediaSync", "input", "reply")
    def inject_input_media_sync_opts(
        self,
        source: str,
        channel: str,
        text: str,
        blocks: Records,
        opts: Json = EMPTY,
        **options: Any,
    ) -> str:
        """`inject_input_sync` with images and options."""

    @call("notify", "input")
    def notify(self, text: str) -> None:
        """Say this to the household as it stands, with no model."""

    @call("settings.get", "config", "value")
    def get_setting(self, key: str) -> str | None:
        """A setting as text, or nothing if there is none."""

    @call("settings.set", "config")
    def set_setting(self, key: str, value: Any) -> None:
        """Store a setting."""

    @call("callback.cancel")
    def cancel(self, callback: int) -> None:
        """Take back a callback by its number. Calls that take `fn` give a function for this."""


class JsonCalls(Group, name="json"):
    @call()
    def encode(self, value: Any) -> str:
        """A value as JSON text."""

    @call()
    def decode(self, text: str) -> Any:
        """Parse JSON text."""


class ToolsCalls(Group, name="tools"):
    @call("tools.call", "tools.call", "result")
    def call(self, name: str, arguments: Json = EMPTY) -> Any:
        """Run another plugin's tool, as a guest."""


class IntentsCalls(Group, name="intents"):
    @call("intents.add")
    def add(self, name: str, def_: Json, fn: Function) -> Cancel:
        """Understand [more sentences](../plugins.md#sentences); `fn(slots)` gives the reply."""


class HooksCalls(Group, name="hooks"):
    @call("hooks.on", "hooks.register")
    def on(self, point: str, fn: Function, matcher: str = "*") -> Cancel:
        """`fn(ctx)` at `before_tool`, `after_tool`, `prompt`, `turn_end`, `conversation_start`,
        `conversation_end` or `error`."""

    @call("hooks.deny", "hooks.register")
    def deny(self, matcher: str, reason: str = "") -> None:
        """Deny the tools whose names match, as in `rss_*,memo_add`."""

    @call("hooks.allow", "hooks.register")
    def allow(self, matcher: str) -> None:
        """Exempt these tools from the plugin's `deny`."""

    @call("hooks.log", "hooks.register")
    def log(self, matcher: str = "*") -> None:
        """Note each call of these tools in the plugin's log."""


class SettingsCalls(Group, name="settings"):
    @call("settings.all", "config", "*")
    def all(self) -> Json:
        """Every setting, in its own type."""

    @call("settings.watch", "config")
    def watch(self, fn: Function) -> Cancel:
        """`fn(settings)` after each change."""

    @call("settings.list", "config", "keys")
    def list(self, prefix: str = "") -> Texts:
        """The plugin's keys."""

    @call("settings.registerDef", "config")
    def register_def(self, def_: Json) -> None:
        """Define a setting: `key`, `default`, `type`, `display_name`, `description`, `options`,
        `secret`, `min`, `max`."""

    @call("settings.defs", "config", "defs")
    def defs(self, prefix: str = "") -> Records:
        """The plugin's definitions."""

    @call("settings.dataDir", "", "dir")
    def data_dir(self) -> str:
        """The one folder that the plugin may write to."""

    @call("settings.getCore", "settings.cross", "value")
    def get_core(self, key: str) -> str:
        """A setting of the hub's."""

    @call("settings.setCore", "settings.cross")
    def set_core(self, key: str, value: Any) -> None:
        """Change a setting of the hub's."""

    @call("settings.listCore", "settings.cross", "keys")
    def list_core(self, prefix: str = "") -> Texts:
        """The keys of the hub's settings."""

    @call("settings.getPlugin", "settings.cross", "value")
    def get_plugin(self, plugin: str, key: str) -> str:
        """Another plugin's setting; secrets are masked."""

    @call("settings.setPlugin", "settings.cross")
    def set_plugin(self, plugin: str, key: str, value: Any) -> None:
        """Change another plugin's setting."""

    @call("settings.listPlugin", "settings.cross", "keys")
    def list_plugin(self, plugin: str, prefix: str = "") -> Texts:
        """The keys of another plugin's settings."""

    @call("settings.dump", "settings.cross", "*")
    def dump(self) -> Json:
        """All of the hub's settings."""

    @call("settings.plugins", "settings.cross", "plugins")
    def plugins(self) -> Texts:
        """`core`, and the plugins' names."""


class StorageCalls(Group, name="storage"):
    @call("storage.get", "storage", "value")
    def get(self, key: str, default: Any = None) -> Any:
        """A stored JSON value, in the type that it had."""

    @call("storage.set", "storage")
    def set(self, key: str, value: Any) -> None:
        """Store a JSON value; it is on the disk when this returns."""

    @call("storage.delete", "storage")
    def delete(self, key: str) -> None:
        """Remove a stored value."""

    @call("storage.keys", "storage", "keys")
    def keys(self, prefix: str = "") -> Texts:
        """The keys, in order."""


class EventsCalls(Group, name="events"):
    @call("events.subscribe", "bus.read")
    def subscribe(self, types: str | Texts, fn: Function) -> Cancel:
        """`fn({type, source, timestamp, payload})` for a type or pattern, or a list of them."""

    @call("events.unsubscribe", "bus.read")
    def unsubscribe(self, types: str | Texts) -> None:
        """End the subscriptions to these."""

    @call("events.publish", "bus.write")
    def publish(self, topic: str, payload: Json = EMPTY) -> None:
        """Publish `plugin.NAME.TOPIC`."""


class CronCalls(Group, name="cron"):
    @call("cron.add", "cron")
    def add(self, schedule: str, fn: Function) -> Cancel:
        """`fn()` on five cron fields in the household's time, `@daily` and its like, or `@every
        10m`."""


class RulesCalls(Group, name="rules"):
    @call("rules.addTrigger", "rules")
    def add_trigger(self, name: str, def_: Json) -> None:
        """Offer rules a trigger: `{title, say, fields}`."""

    @call("rules.fire", "rules")
    def fire(self, name: str, data: Json = EMPTY) -> None:
        """Run the rules on that trigger whose options agree with `data`."""

    @call("rules.addCondition", "rules")
    def add_condition(self, name: str, def_: Json, fn: Function) -> Cancel:
        """Offer a condition; `fn(options)` gives true or false."""

    @call("rules.addAction", "rules")
    def add_action(self, name: str, def_: Json, fn: Function) -> Cancel:
        """Offer an action; `fn(options)` does it, and may give a line for the run's record."""


class HttpCalls(Group, name="http"):
    @call("http.get", "network", "*")
    def get(self, url: str, headers: Json = EMPTY) -> Json:
        """Fetch a URL. Gives `{status, body, headers}`, also for an error status."""

    @call("http.post", "network", "*")
    def post(
        self, url: str, body: Any, type: str = "application/json", headers: Json = EMPTY
    ) -> Json:
        """Like `get`, with a body. One that is not text is sent as JSON."""

    @call("http.request", "network", "*")
    def request(self, method: str, url: str, opts: Json = EMPTY, **options: Any) -> Json:
        """Options: `body`, `headers`, `query`, `timeout`, `base64` (for the reply),
        `public_only`."""


class DevicesCalls(Group, name="devices"):
    @call("devices.list", "devices.read", "devices")
    def list(self) -> Records:
        """Every device, with its state."""

    @call("devices.get", "devices.read", "device")
    def get(self, device: str) -> Json:
        """One device, by name or id."""

    @call("devices.set", "devices.control", "*")
    def set(self, device: str, changes: Json) -> Json:
        """Set a device's properties and wait for its report; gives the action."""

    @call("devices.declare_kind", "devices.provide")
    def declare_kind(self, kind: Json) -> None:
        """Add a kind of device, with its words and its tile."""

    @call("devices.provide", "devices.provide")
    def provide(self, devices: Records, fn: Function) -> Cancel:
        """Add `{key, name, kind, address, properties}` devices; `fn(key, changes)` sends to one."""

    @call("devices.report", "devices.provide")
    def report(self, key: str, state: Json, replayed: bool = False) -> None:
        """Tell what a provided device said. What is `replayed` is old, and runs no rule."""

    @call("devices.press", "devices.provide")
    def press(self, key: str, action: str) -> None:
        """Tell of a momentary event, such as `single` or `double`."""

    @call("devices.set_available", "devices.provide")
    def set_available(self, key: str, available: bool) -> None:
        """Tell whether a device is in reach."""

    @call("devices.set_offline", "devices.provide")
    def set_offline(self, reason: str = "") -> None:
        """Put all its devices out of reach, until it is called with no reason."""

    @call("devices.fail", "devices.provide")
    def fail(self, key: str, reason: str) -> None:
        """Tell that the command under way went wrong."""

    @call("devices.remove", "devices.provide")
    def remove(self, key: str) -> None:
        """Take one device away."""


class MemoryCalls(Group, name="memory"):
    @call("memory.recall", "memory", "*")
    def recall(self, query: str | Texts, depth: int = 1) -> Json:
        """`{entities, relations}` around a name or a list of names."""

    @call("memory.commit", "memory")
    def commit(self, triples: Records) -> None:
        """Store `{subject, relation, object}` facts."""

    @call("memory.introspect", "memory", "*")
    def introspect(self) -> Json:
        """Count what is remembered."""

    @call("memory.merge", "memory", "merged")
    def merge(self, source: str, target: str) -> int:
        """Make two entities one."""

    @call("memory.purge", "memory", "purged")
    def purge(self, criteria: Json, mode: str | bool = "soft") -> int:
        """Forget what matches; `true` stands for `hard`."""


class DocCalls(Group, name="doc"):
    @call("doc.query", "memory", "docs")
    def query(self, text: str, top_k: int = 5) -> Records:
        """Search documents."""

    @call("doc.insert", "memory")
    def insert(self, doc: Json) -> None:
        """Store `{id, title, content}`."""

    @call("doc.insertWithMedia", "memory", "doc")
    def insert_with_media(self, doc: Json, attachments: Records) -> Json:
        """Store a document with `{mime, name, data}` files."""

    @call("doc.remove", "memory")
    def remove(self, id: str) -> None:
        """Remove a document."""

    @call("doc.stats", "memory", "*")
    def stats(self) -> Json:
        """Count the documents, as `doc_count`."""


class KnowledgeCalls(Group, name="knowledge"):
    @call("knowledge.search", "memory", "results")
    def search(self, query: str, top_k: int = 5, category: str = "") -> Records:
        """Search the knowledge base."""

    @call("knowledge.add", "memory")
    def add(self, name: str, content: str) -> None:
        """Add or replace an entry."""

    @call("knowledge.addWithMedia", "memory", "media")
    def add_with_media(self, name: str, content: str, media: Records) -> Records:
        """Add or replace an entry, with files."""

    @call("knowledge.list", "memory", "names")
    def list(self) -> Texts:
        """The entries' names."""


class TextMemoryCalls(Group, name="text_memory"):
    @call("textmemory.append", "memory")
    def append(self, event: Json) -> None:
        """Remember `{role, content, channel}`."""


class SocialCalls(Group, name="social"):
    @call("social.getPerson", "memory", "person")
    def get_person(self, name: str) -> Json | None:
        """`{name, traits, relations}`, or nothing."""

    @call("social.getNetwork", "memory", "network")
    def get_network(self, name: str, depth: int = 1) -> Records:
        """The people who are related to a person."""

    @call("social.getTrait", "memory", "*")
    def get_trait(self, name: str, trait: str) -> Json:
        """A person's trait, as `{value, found}`."""

    @call("social.getRelations", "memory", "relations")
    def get_relations(self, name: str) -> Records:
        """A person's relations, each `{person, relation}`."""

    @call("social.listPersons", "memory", "persons")
    def list_persons(self) -> Texts:
        """The names of the people who are remembered."""


class LlmCalls(Group, name="llm"):
    @call("llm.listSources", "", "sources")
    def list_sources(self) -> Texts:
        """The model sources' names."""

    @call("llm.currentSource", "", "source")
    def current_source(self) -> str:
        """The model source that is asked first."""

    @call("llm.setSource", "settings.cross")
    def set_source(self, name: str) -> None:
        """Make a model source the first to be asked."""


class PluginMgrCalls(Group, name="plugin_mgr"):
    @call("plugin.reloadOne")
    def reload_one(self, name: str) -> None:
        """Restart an installed plugin; another than itself takes `settings.cross`."""

    @call("plugin.listLoaded", "", "plugins")
    def list_loaded(self) -> Texts:
        """The running plugins' names."""

    @call("plugin.isDisabled", "", "disabled")
    def is_disabled(self, name: str) -> bool:
        """Whether a plugin is switched off."""


class ProvidersCalls(Group, name="providers"):
    @call("providers.register", "providers")
    def register(self, kind: str, name: str, fn: Function) -> Cancel:
        """Offer a `model`, `context`, `memory` or `image` provider for an owner to choose."""


class AlertsCalls(Group, name="alerts"):
    @call("alerts.send", "input")
    def send(self, text: str, opts: Json = EMPTY, **options: Any) -> None:
        """Send the household an [alert](../../alerts.md). Options: `title`, `urgent`."""

    @call("alerts.carry", "alerts")
    def carry(self, transport: Json, fn: Function) -> Cancel:
        """Be [a way out](../plugins.md#carrying-alerts) for alerts; `fn(alert)` sends one."""

    @call("alerts.link", "alerts", "person")
    def link(self, code: str, address: str, label: str) -> str | None:
        """Link a chat to whoever was given the code. Gives their name, or nothing."""

    @call("alerts.person", "alerts", "person")
    def person(self, address: str) -> str | None:
        """The name of a chat's person, or nothing for a stranger."""

    @call("alerts.receive", "alerts", "known")
    def receive(self, address: str, text: str) -> bool:
        """Queue a sentence from a chat's person; also takes `memory.private`. The reply comes as an
        alert does."""

    @call("alerts.answer", "alerts", "reply")
    def answer(self, address: str, id: str) -> str | None:
        """An alert's button was pressed in a chat. Gives what to show."""


class UiCalls(Group, name="ui"):
    @call("ui.widget", "ui.contribute")
    def widget(self, widget: Json) -> None:
        """Add or replace `{id, zone, priority, title, content, actions, role}`."""

    @call("ui.overlay", "ui.contribute")
    def overlay(self, overlay: Json) -> None:
        """Add or replace `{id, title, content, actions, role}`."""

    @call("ui.language", "ui.contribute")
    def language(self, pack: Json) -> None:
        """Add or replace `{id, name, strings}`."""

    @call("ui.theme", "ui.themes")
    def theme(self, theme: Json) -> None:
        """Add or replace `{id, name, colors}`."""

    @call("ui.remove", "ui.contribute")
    def remove(self, id: str) -> None:
        """Remove a widget, overlay, language or theme."""

    @call("ui.onAction", "ui.contribute")
    def on_action(self, fn: Function) -> Cancel:
        """`fn(id, action)` when someone presses an action."""
