// The hub's messages also serve the terminal, so they name plugins and settings by their keys.
import { capital, spaced, t } from "./text.js";

/** What a household calls a plugin. */
export function pluginTitle(name) {
  const titles = {
    agent: t("Conversation"),
    appliance: t("Broker and Zigbee"),
    backup: t("Backups"),
    cli: t("Terminal"),
    core: t("Stand-in providers"),
    demo: t("Simulated home"),
    doctor: t("Doctor"),
    downloads: t("Model downloads"),
    gpio: t("Pins (GPIO)"),
    healthcheck: t("Self-check"),
    history: t("History"),
    home: t("Devices and rooms"),
    home_assistant: "Home Assistant",
    imagegen: t("Pictures"),
    language: t("Understanding"),
    lists: t("Lists"),
    mcp: t("Tool servers (MCP)"),
    memory: t("Memory"),
    metrics: t("Metrics"),
    mpd: t("Music (MPD)"),
    models: t("Language models"),
    mqtt: t("MQTT broker"),
    mqtt_discovery: t("MQTT devices"),
    ntfy: "ntfy",
    outbound: t("Network for plugins"),
    pluginmgr: t("Plugin installer"),
    rss: t("News"),
    rules: t("Rules"),
    scenes: t("Scenes"),
    esphome: "ESPHome",
    serial: t("Serial ports"),
    timers: t("Timers"),
    update: t("Updates"),
    voice: t("Voice"),
    webui: t("This page"),
    zigbee2mqtt: "Zigbee",
  };
  return Object.hasOwn(titles, name) ? titles[name] : capital(spaced(name));
}

const SETTING = /(?:the setting )?\bplugin\.([a-z][\w-]*)\.([a-z]\w*)/g;
const UNSET = /\bset plugin\.([a-z][\w-]*)\.\w+ to\b/g;
const PLUGIN = /\b(The plugin|[Nn]eeds) ([a-z][\w-]*)(?=, which (?:is|could)| is off)/g;

/** A message of the hub's or of a plugin's, with household names in place of keys. */
export function plainly(text) {
  const setting = (_, plugin, key) =>
    t("the “{name}” setting of {plugin}", { name: spaced(key), plugin: pluginTitle(plugin) });
  const unset = (_, plugin) =>
    t("open the settings of {plugin} and enter", { plugin: pluginTitle(plugin) });
  const titled = (_, lead, plugin) => `${lead} ${pluginTitle(plugin)}`;
  return capital(text.replace(UNSET, unset).replace(SETTING, setting).replace(PLUGIN, titled));
}

export const namesSetting = (text) => text.search(SETTING) >= 0;

const FIELD_KEY =
  /[“`]([a-z][a-z_]*)[”`]|(?<![\w/.“@-])([A-Za-z][a-z]*(?:_[a-z]+)+)(?![\w/@-]|\.\w)/g;

/** The hub names a field by its key. A form's `inputs` have its label, by `name` or `data-key`. */
export function labelled(message, inputs = []) {
  return message.replace(FIELD_KEY, (found, quoted, bare, at) => {
    const key = (quoted ?? bare).toLowerCase();
    if (inputs.some(({ type, value }) => type === "text" && value.toLowerCase() === key))
      return found;
    const own = inputs.find(({ name, dataset }) => (dataset.key ?? name) === key);
    if (own?.labels?.[0]) return `“${own.labels[0].textContent}”`;
    // Further on, such a word may be a value that has to be typed just so.
    return quoted ? `“${spaced(quoted)}”` : at ? found : spaced(found);
  });
}
