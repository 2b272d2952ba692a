// Devices and commands in household words.
import { holds, kindOf } from "./kinds.js";
import { state } from "./store.js";
import { amount, capital, degrees, duration, isDifference, number, spaced, t } from "./text.js";

export { capital, degrees };

export const known = (value) => value !== null && value !== undefined;
const pick = (words, key) => (Object.hasOwn(words, key) ? words[key] : undefined);

/** What people call a property, or one of its choices. */
export function label(name) {
  const words = {
    on: t("Power"),
    power: t("Power use"),
    color: t("Colour"),
    color_temp: t("White"),
    target_temperature: t("Target"),
    target_humidity: t("Target"),
    occupancy: t("Motion"),
    illuminance: t("Light level"),
    linkquality: t("Signal"),
    power_on_behavior: t("After a power cut"),
    press: t("Presses"),
  };
  return pick(words, name) ?? t(capital(spaced(name)));
}

/** A device's name, for where no heading gives its room. */
export const withRoom = ({ name, area }) =>
  area && !name.toLowerCase().includes(area.toLowerCase()) ? `${name} (${area})` : name;

export const choice = (value) => t(capital(spaced(value)));

function flag(name, value) {
  const words = {
    on: [t("On"), t("Off")],
    open: [t("Open"), t("Closed")],
    locked: [t("Locked"), t("Unlocked")],
    occupancy: [t("Motion"), t("No motion")],
    water_leak: [t("Leak"), t("Dry")],
    smoke: [t("Smoke"), t("No smoke")],
    playing: [t("Playing"), t("Paused")],
    running: [t("Running"), t("Idle")],
    home: [t("Home"), t("Away")],
    triggered: [t("Triggered"), t("Quiet")],
  };
  return pick(words, name)?.[value ? 0 : 1];
}

/** A property's value alone, as in "21 °C" or "Locked". */
export function valueWords(device, name, value = device.state[name]) {
  const { unit, type } = device.properties[name] ?? {};
  if (!known(value)) return t("Not known");
  if (typeof value === "boolean") return flag(name, value) ?? (value ? t("Yes") : t("No"));
  if (typeof value === "number" && unit === "°C" && isDifference(name))
    return `${number(value)} °C`;
  if (typeof value === "number") return amount(value, unit === "lqi" ? "" : unit);
  if (Array.isArray(value)) return value.map((item) => valueWords(device, name, item)).join(", ");
  if (typeof value === "string") return type === "choice" ? choice(value) : value;
  return Object.entries(value)
    .map(([key, item]) => `${label(key)}: ${valueWords(device, key, item)}`)
    .join(", ");
}

const FIRST = ["smoke", "water_leak", "open", "occupancy", "temperature", "humidity"];
const UPKEEP = ["battery", "battery_low", "tamper"];
const SELF_EVIDENT = ["temperature", "illuminance", "power", "brightness", "speed", "count"];
const LOW_BATTERY = 15;

function reading(device, name) {
  const value = device.state[name];
  if (!known(value) || typeof value === "object") return "";
  const text = valueWords(device, name);
  if (name === "humidity") return t("{amount} humidity", { amount: text }).replace(" ", "\u00a0");
  return SELF_EVIDENT.includes(name) || flag(name, value) ? text : `${label(name)}: ${text}`;
}

/** What a sensor is for, the most telling first. */
export function sensed(device) {
  const matters = (name) => !device.properties[name]?.setting && !UPKEEP.includes(name);
  const names = new Set([...FIRST, ...Object.keys(device.state).filter(matters)]);
  return [...names].filter((name) => known(device.state[name]));
}

/** One of the properties that its kind shows. Of "position|open", the first that is known. */
function shown(device, names) {
  const name = names.split("|").find((one) => known(device.state[one]));
  const value = device.state[name];
  if (name === "position") {
    return value > 0 && value < 100
      ? t("{n}% open", { n: number(value) })
      : flag("open", value > 0);
  }
  if (name === "value") return valueWords(device, name);
  if (name === "problem") return value ? t("Needs help") : "";
  if (name === "armed" && value !== "disarmed") return t("Armed: {mode}", { mode: t(value) });
  return typeof value === "string" ? valueWords(device, name) : reading(device, name);
}

function ownReadings(device) {
  if (device.kind === "button") return [t("Button")];
  if (device.kind === "person" && !known(device.state.home)) return [t("Not known")];
  if (device.device_class === "household")
    return [device.state.home ? t("Someone is home") : t("Nobody is home")];
  const names = kindOf(device).shown;
  if (!names) return sensed(device).map((name) => reading(device, name));
  if (device.state.triggered) return [reading(device, "triggered")];
  const off = names.includes("on") && device.state.on === false;
  return (off ? ["on"] : names).map((name) => shown(device, name));
}

export const batteryLow = ({ state: now }) =>
  now.battery_low || (known(now.battery) && now.battery <= LOW_BATTERY);

/** What a device has reported, the most telling first. */
export function readings(device) {
  const found = ownReadings(device).filter(Boolean).slice(0, 3);
  if (!found.length) found.push(t("No report yet"));
  return batteryLow(device) ? [...found, t("Battery low")] : found;
}

function change(device, [name, value]) {
  const verbs = {
    on: [t("turn on"), t("turn off")],
    open: [t("open"), t("close")],
    locked: [t("lock"), t("unlock")],
    stop: [t("stop"), t("stop")],
    pulse: [t("press"), t("press")],
    color: [t("change colour"), t("change colour")],
  };
  if (pick(verbs, name)) return verbs[name][value ? 0 : 1];
  if (name === "target_temperature") return t("set to {degrees}", { degrees: degrees(value) });
  if (name === "transition") return t("over {time}", { time: duration(value) });
  if (name === "color_temp") return t("white at {kelvin} K", { kelvin: value });
  const what = label(name).toLowerCase();
  if (typeof value === "object") return what;
  if (typeof value === "number" && device.properties?.[name]?.unit)
    return `${what} ${valueWords(device, name, value)}`;
  const percent = ["brightness", "position", "speed", "tilt", "volume"].includes(name) ? "%" : "";
  return `${what} ${typeof value === "boolean" ? flag("on", value).toLowerCase() : value}${percent}`;
}

/** What a command asks for, as in "Brightness 40%". */
export function asked(changes, deviceId = "") {
  const device = state.devices?.get(deviceId) ?? {};
  const own = kindOf(device).verbs?.find(({ set }) => holds(set, changes) && holds(changes, set));
  if (own) return t(capital(own.say[0].replace(/ (on )?\{\}/, "")));
  const implied = ([name, value]) => name === "on" && value && Object.keys(changes).length > 1;
  return capital(
    Object.entries(changes)
      .filter((pair) => !implied(pair))
      .map((pair) => change(device, pair))
      .join(", "),
  );
}

/** How an action stands: a `tone` for the style sheet, and words. */
export function outcome({ status, started = false, detail = undefined, unchanged = false }) {
  if (unchanged) return { tone: "done", text: t("No change") };
  if (status === "confirmed") return { tone: "done", text: t("Done") };
  if (status === "sending") return { tone: "pending", text: t("Sending…") };
  if (status === "awaiting_approval") return { tone: "waiting", text: t("Waiting for approval") };
  if (status === "scheduled")
    return { tone: "waiting", text: `${t("Scheduled")} ${detail ?? ""}`.trim() };
  if (status === "failed") return { tone: "failed", text: t("Not done"), detail };
  if (started) return { tone: "pending", text: t("Started…") };
  return {
    tone: "unconfirmed",
    text: t("Not confirmed"),
    detail: detail ?? t("No answer. Check it, or try again."),
  };
}
