// The hub's notices. Each says what is wrong; this adds what to do, and the way there.
import { api, Button, href, html, may, Notice, plainly, singleTap, t } from "../../kit/index.js";
import { screens } from "../../lib/screens.js";

const settingsOf = (plugin) => [t("Settings"), "settings", plugin];
const doctor = () => [t("Find the cause"), "doctor"];

/** `[advice, button, ...route]`, by a notice's plugin, or by that and the first word of its key. */
function steps({ plugin, key }) {
  const rest = key.slice(key.indexOf(" ") + 1);
  const wiring = (way) => [t("Open"), "add-device", way, `${plugin}.${key}`];
  const models = [t("Open"), "system", "models"];
  const backups = [t("Backups"), "backups"];
  return {
    alerts: [t("Check where alerts go, and send a test."), t("Alerts"), "alerts"],
    appliance: [t("Check the broker and the Zigbee stick."), t("Open"), "appliance"],
    backup: [t("Check the space on the card and the stick, then back up again."), ...backups],
    "backup offer": ["", ...backups],
    core: [t("Choose another value."), t("Settings"), "settings"],
    doctor: [t("Switch off the plugin that caused it, then restart."), t("Plugins"), "plugins"],
    esphome: [
      t("Check its power and Wi-Fi, then its address."),
      t("Open"),
      "add-device",
      "esphome",
    ],
    gpio: [t("Check its wiring and its pin."), ...wiring("gpio")],
    "healthcheck database": [t("Restart the hub. If this stays, restore a backup."), ...backups],
    "healthcheck devices": ["", ...doctor()],
    "healthcheck disk": [t("Keep less history, or use a larger card."), ...settingsOf("history")],
    "home needed": [t("Give them another device, or delete them."), t("Rules"), "rules"],
    home_assistant: [
      t("Check that Home Assistant is running, then its address and token."),
      t("Open"),
      "add-device",
      "home-assistant",
    ],
    host: [t("Its page under Plugins says more."), t("Plugins"), "plugins"],
    "host image": [t("Choose another, or reset it."), ...settingsOf("core")],
    "host model": [t("Choose another, or reset it."), ...settingsOf("core")],
    "host installed": [t("Its page says why."), t("Open"), "plugins", "about", rest],
    "host requests": [t("Allow or refuse it."), t("Decide"), "plugins", "about", rest],
    "kernel damaged": ["", ...backups],
    "kernel pin": ["", t("The PIN"), "system", "people"],
    "kernel suspect": [t("Restart the hub. If this stays, restore a backup."), ...backups],
    language: ["", t("Settings"), "settings"],
    memory: [t("Check its settings."), ...settingsOf("memory")],
    models: [t("Check its address and key, or add another."), ...models],
    "models cap": ["", ...models],
    "mqtt broker": [
      t("Check that it is running: your Zigbee and MQTT devices need it."),
      t("Fix it"),
      "add-device",
      "mqtt",
    ],
    "mqtt rank": [t("Stop the other hub, or give this one its own broker."), ...settingsOf("mqtt")],
    mqtt_discovery: [t("Check how it is described."), ...wiring("mqtt")],
    packages: [t("Install it again."), t("Plugins"), "plugins"],
    people: [t("Check what tells the hub who is home."), t("Open"), "people"],
    pluginmgr: [t("Check the catalogue's address, or install it again."), t("Plugins"), "plugins"],
    rules: [t("Check the devices that it needs."), t("Rules"), "rules"],
    "rules loop": ["", t("Open"), "rules", rest],
    "rules undecided": [t("Check that device, or change the rule."), t("Open"), "rules", rest],
    serial: [t("Check its cable, then its port and speed."), ...wiring("serial")],
    timers: [t("Check the device, or cancel the timer."), t("Timers"), "chat"],
    update: [t("The hub runs as it did before."), t("Updates"), "update"],
    voice: [t("Check the speaker and the voice models."), t("Voice"), "system", "voice"],
    "webui https": ["", t("Open"), "https"],
    zigbee2mqtt: [
      t("Check that Zigbee2MQTT is running and its stick is plugged in."),
      t("Open"),
      "add-device",
      "zigbee",
    ],
  };
}

/** `[advice, button, ...route]`. What has no step of its own goes to the doctor. */
function nextStep(notice) {
  const { plugin, key } = notice;
  const known = new Map(Object.entries(steps(notice)));
  if (key.startsWith(`plugin.${plugin}.`)) return [t("Correct it."), ...settingsOf(plugin)];
  if (key === "sandbox") return ["", t("Open"), "plugins", "about", plugin];
  const step = known.get(`${plugin} ${key.split(" ")[0]}`) ?? known.get(plugin);
  return step ?? ["", ...doctor()];
}

/** What a notice's button says and asks of the hub, if one tap settles it. */
function answerTo({ plugin, key, id, offer }) {
  if (offer) return [offer.label, "POST", offer.path, offer.body];
  if (id) return [t("Got it"), "DELETE", `/notices/${encodeURIComponent(id)}`];
  const known = {
    "healthcheck tools": [t("Got it"), "POST", "/healthcheck/acknowledge"],
    "kernel clock": [t("It is right"), "POST", "/clock/trust"],
  };
  return may("owner") && known[`${plugin} ${key}`];
}

function One({ notice }) {
  const said = plainly(notice.text).replace(/(?<![.?!…]”?)$/, ".");
  const [answer, ...request] = answerTo(notice) || [];
  const [advice, words, ...to] = nextStep(notice);
  const reachable = screens().some(({ name }) => name === to[0]);
  if (answer) {
    const action = html`<${Button} onClick=${singleTap(() => api(...request))}>${answer}<//>`;
    // Seeing that a rule or an alert failed does not keep it from failing again.
    const mends = notice.id && reachable && ["alerts", "rules"].includes(notice.plugin);
    const link = mends && html`<a href=${href(...to)}>${advice}</a>`;
    return html`<${Notice} action=${action}>${said} ${link}<//>`;
  }
  const action = reachable && html`<${Button} to=${to}>${words}<//>`;
  const step = reachable || may("owner") ? advice : t("Tell the hub's owner if this stays.");
  return html`<${Notice} action=${action}>${said} ${step}<//>`;
}

export default function Notices({ notices }) {
  return notices.map(
    (one) => html`<${One} key="${one.plugin} ${one.key} ${one.id}" notice=${one} />`,
  );
}
