"""The one table of SDK calls. The hub, the Python client and the Lua binding all read it."""

import json


class Call:
    """`signature` is the call as a plugin writes it, with defaults in JSON.

    Its parameters are the wire's keys, but `fn` travels as the number `callback`, and `opts` is
    spread among the others. `method` is blank where the client needs no hub. `result` is the key
    of the reply that holds the value, `*` for all of it, or blank.
    """

    def __init__(
        self, signature: str, method: str, permission: str, result: str, about: str
    ) -> None:
        self.signature = signature
        self.name, _, rest = signature[:-1].partition("(")
        parts = [part.partition("=") for part in rest.split(", ") if part]
        self.params = [name for name, _, _ in parts]
        self.defaults = {name: json.loads(value) for name, _, value in parts if value}
        self.method = method
        self.permission = permission
        self.result = result
        self.about = about


_TABLE = """
log(level, message) | log | | | Write to the plugin's log
session() | session.info | | * | `plugin`, `data_dir` and, during a call, `channel`, `conversation`, `user`, `role`, `area`
set_auto_restart(enabled) | lifecycle.autoRestart | | | Whether to be restarted after a crash; on by default
register_api(name) | api.register | | | Deprecated: it has no effect
json.encode(value) | | | | JSON text
json.decode(text) | | | | The value in JSON text
register_tool(name, def, fn) | tool.register | tools.register | | Offer a tool; `fn(args)` gives its result
use(fn) | | | | Middleware: `fn(name, args, next)` wraps the plugin's own tools, and goes on with `next(args)`
set_tool_blocks(blocks) | io.setToolBlocks | tools.register | | Attach text or images to the running tool's result
tools.call(name, arguments={}) | tools.call | tools.call | result | Run another plugin's tool, as a guest
register_stage(stage, fn, scope="global") | stage.register | hooks.register | | `fn(ctx)` edits the context; the scope may be `own_tools`
hooks.on(point, fn, matcher="*") | hooks.on | hooks.register | | `fn(ctx)` at `before_tool`, `after_tool`, `prompt`, `turn_end`, `conversation_start`, `conversation_end` or `error`
hooks.deny(matcher, reason="") | hooks.deny | hooks.register | | Deny the tools whose names match, as in `rss_*,memo_add`
hooks.allow(matcher) | hooks.allow | hooks.register | | Exempt these tools from the plugin's `deny`
hooks.log(matcher="*") | hooks.log | hooks.register | | Note each call of these tools in the plugin's log
register_output_channel(name, caps, desc, def, fn) | output.register | channels | | `fn({payload, type, meta})` sends; `caps` adds up 1 text, 2 file, 4 image, 8 audio, 16 structured
register_input_channel(name, def={}) | input.register | channels | | Name a source of input, with its `no_memory` and `cleaner`
unregister_output_channel(name) | output.unregister | channels | | Take an output channel back
inject_text(source, channel, text) | io.injectText | input | | Queue a sentence
inject_text_opts(source, channel, text, opts={}) | io.injectText | input | | The same, with `no_memory` or `cleaner_name`
inject_text_no_memory(source, channel, text) | io.injectTextNoMem | input | | Queue a sentence that is not remembered
inject_interrupt(source, channel, text) | io.injectInterrupt | input | | Cancel that conversation's model call, then queue a sentence
inject_interrupt_opts(source, channel, text, opts={}) | io.injectInterrupt | input | | The same, with options
inject_input_media(source, channel, text, blocks) | io.injectMedia | input | | Queue a sentence with images
inject_input_media_opts(source, channel, text, blocks, opts={}) | io.injectMedia | input | | The same, with options
inject_interrupt_media(source, channel, text, blocks) | io.injectInterruptMedia | input | | Interrupt, with images
inject_interrupt_media_opts(source, channel, text, blocks, opts={}) | io.injectInterruptMedia | input | | The same, with options
inject_input_sync(source, channel, text) | io.injectInputSync | input | reply | Queue a sentence and wait for the reply; not in Lua
inject_input_sync_opts(source, channel, text, opts={}) | io.injectInputSync | input | reply | The same, with options
inject_input_media_sync(source, channel, text, blocks) | io.injectMediaSync | input | reply | The same, with images
inject_input_media_sync_opts(source, channel, text, blocks, opts={}) | io.injectMediaSync | input | reply | The same, with both
notify(text) | notify | input | | Say this to the household as it stands, with no model
get_setting(key) | settings.get | config | value | A setting as text, or nothing if there is none
set_setting(key, value) | settings.set | config | | Store a setting
settings.all() | settings.all | config | * | Every setting, in its own type
settings.watch(fn) | settings.watch | config | | `fn(settings)` after each change
settings.list(prefix="") | settings.list | config | keys | The plugin's keys
settings.register_def(def) | settings.registerDef | config | | Define a setting: `key`, `default`, `type`, `display_name`, `description`, `options`, `secret`, `min`, `max`
settings.defs(prefix="") | settings.defs | config | defs | The plugin's definitions
settings.data_dir() | settings.dataDir | | dir | The one folder that the plugin may write to
settings.get_core(key) | settings.getCore | settings.cross | value | A setting of the hub's
settings.set_core(key, value) | settings.setCore | settings.cross | | Change one
settings.list_core(prefix="") | settings.listCore | settings.cross | keys | Their keys
settings.get_plugin(plugin, key) | settings.getPlugin | settings.cross | value | Another plugin's setting; secrets are masked
settings.set_plugin(plugin, key, value) | settings.setPlugin | settings.cross | | Change one
settings.list_plugin(plugin, prefix="") | settings.listPlugin | settings.cross | keys | Their keys
settings.dump() | settings.dump | settings.cross | * | All of the hub's settings
settings.plugins() | settings.plugins | settings.cross | plugins | `core`, and the plugins' names
storage.get(key, default=null) | storage.get | storage | value | A stored JSON value, in the type that it had
storage.set(key, value) | storage.set | storage | | Store one; it is on the disk when this returns
storage.delete(key) | storage.delete | storage | | Remove one
storage.keys(prefix="") | storage.keys | storage | keys | The keys, in order
events.subscribe(types, fn) | events.subscribe | bus.read | | `fn({type, source, timestamp, payload})` for a type or pattern, or a list of them
events.unsubscribe(types) | events.unsubscribe | bus.read | | End the subscriptions to these
events.publish(topic, payload={}) | events.publish | bus.write | | Publish `plugin.NAME.TOPIC`
cron.add(schedule, fn) | cron.add | cron | | `fn()` on five cron fields in the household's time, `@daily` and its like, or `@every 10m`
cancel(callback) | callback.cancel | | | What the function does that any other call with `fn` returns
http.get(url, headers={}) | http.get | network | * | `{status, body, headers}`; any status is a success
http.post(url, body, type="application/json", headers={}) | http.post | network | * | The same; a body that is not text is sent as JSON
http.request(method, url, opts={}) | http.request | network | * | Options: `body`, `headers`, `query`, `timeout`, `base64` (for the reply), `public_only`
devices.list() | devices.list | devices.read | devices | Every device, with its state
devices.get(device) | devices.get | devices.read | device | One device, by name or id
devices.set(device, changes) | devices.set | devices.control | * | Command it and wait; gives the action
devices.provide(devices, fn) | devices.provide | devices.provide | | Add `{key, name, kind, address, properties}` devices; `fn(key, changes)` sends to one
devices.report(key, state) | devices.report | devices.provide | | Tell what a provided device said
memory.recall(query, depth=1) | memory.recall | memory | * | `{entities, relations}` around a name or a list of names
memory.commit(triples) | memory.commit | memory | | Store `{subject, relation, object}` facts
memory.introspect() | memory.introspect | memory | * | Counts
memory.merge(source, target) | memory.merge | memory | merged | Make two entities one
memory.purge(criteria, mode="soft") | memory.purge | memory | purged | Forget what matches; `true` stands for `hard`
doc.query(text, top_k=5) | doc.query | memory | docs | Search documents
doc.insert(doc) | doc.insert | memory | | Store `{id, title, content}`
doc.insert_with_media(doc, attachments) | doc.insertWithMedia | memory | doc | The same, with `{mime, name, data}` files
doc.remove(id) | doc.remove | memory | | Remove one
doc.stats() | doc.stats | memory | * | Counts, with `doc_count`
knowledge.search(query, top_k=5, category="") | knowledge.search | memory | results | Search the knowledge base
knowledge.add(name, content) | knowledge.add | memory | | Add or replace an entry
knowledge.add_with_media(name, content, media) | knowledge.addWithMedia | memory | media | The same, with files
knowledge.list() | knowledge.list | memory | names | The entries' names
text_memory.append(event) | textmemory.append | memory | | Remember `{role, content, channel}`
social.get_person(name) | social.getPerson | memory | person | `{name, traits, relations}`, or nothing
social.get_network(name, depth=1) | social.getNetwork | memory | network | The people around one
social.get_trait(name, trait) | social.getTrait | memory | * | `{value, found}`
social.get_relations(name) | social.getRelations | memory | relations | `{person, relation}` items
social.list_persons() | social.listPersons | memory | persons | The names
llm.list_sources() | llm.listSources | | sources | The model sources' names
llm.current_source() | llm.currentSource | | source | The one that is asked first
llm.set_source(name) | llm.setSource | settings.cross | | Move one to the front
plugin_mgr.reload_one(name) | plugin.reloadOne | | | Restart an installed plugin; another than itself takes `settings.cross`
plugin_mgr.list_loaded() | plugin.listLoaded | | plugins | The running plugins' names
plugin_mgr.is_disabled(name) | plugin.isDisabled | | disabled | Whether one is switched off
providers.register(kind, name, fn) | providers.register | providers | | Offer a `model`, `context`, `memory` or `image` provider for an owner to choose
ui.widget(widget) | ui.widget | ui.contribute | | Add or replace `{id, zone, priority, title, content, actions, role}`
ui.overlay(overlay) | ui.overlay | ui.contribute | | Add or replace `{id, title, content, actions, role}`
ui.language(pack) | ui.language | ui.contribute | | Add or replace `{id, name, strings}`
ui.theme(theme) | ui.theme | ui.themes | | Add or replace `{id, name, colors}`
ui.remove(id) | ui.remove | ui.contribute | | Take one back
ui.on_action(fn) | ui.onAction | ui.contribute | | `fn(id, action)` when someone presses an action
"""  # noqa: E501

CALLS = [Call(*map(str.strip, row.split("|"))) for row in _TABLE.strip().splitlines()]

DEPRECATED = {"register_api": "it has no effect, so leave it out"}
"""Calls that go on working, with the advice that the hub logs at a plugin's first use."""
