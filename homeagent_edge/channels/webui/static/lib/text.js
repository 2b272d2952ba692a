// Words, numbers and times, in the reader's language and the household's units.
import { state } from "./store.js";

/** The English text is the key in a language pack. `{name}` is filled from `values`. */
export function t(text, values = {}) {
  const strings = state.language?.strings ?? {};
  const translated = (Object.hasOwn(strings, text) && strings[text]) || text;
  return translated.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

/** As in `plural(3, "{n} device", "{n} devices")`. */
export const plural = (n, one, many) => t(n === 1 ? one : many, { n: number(n) });

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spaced = (name) => name.replaceAll("_", " ");

const formats = new Map();

/** Making a format costs far more than using one. */
function format(kind, options) {
  const locale = state.language?.locale;
  const key = JSON.stringify([kind, locale, options]);
  if (!formats.has(key)) formats.set(key, new Intl[kind](locale, options));
  return formats.get(key);
}

export const number = (value, digits = 1, least = 0) =>
  format("NumberFormat", { minimumFractionDigits: least, maximumFractionDigits: digits }).format(
    value,
  );

export const fahrenheit = () => state.me?.units === "us";
/** Rounded, since 78 °F is stored as 25.56 °C. */
export const fromCelsius = (celsius) =>
  fahrenheit() ? Number((celsius * 1.8 + 32).toFixed(1)) : celsius;
export const toCelsius = (shown) => Number((fahrenheit() ? (shown - 32) / 1.8 : shown).toFixed(2));
export const degrees = (celsius) => `${number(fromCelsius(celsius))} °${fahrenheit() ? "F" : "C"}`;

/** Degrees between two temperatures, such as a calibration, stay in Celsius. */
export const isDifference = (name) =>
  /calibrat|offset|delta|hyster|correction|compensation|dead_?(band|zone)|sensi[tb]i|setback|deviation|variation|accuracy|precision|diff|toleran|swing|drop|(^|_)(step|rise)/i.test(
    name,
  );

export function amount(value, unit = "") {
  if (unit === "°C") return degrees(value);
  const digits = Math.abs(value) < 10 && ["kWh", "V", "A", "bar", "m³"].includes(unit) ? 2 : 1;
  return `${number(value, digits)}${unit === "%" ? "" : " "}${unit ?? ""}`.trim();
}

export function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(count, 1)) / 3));
  return `${number(count / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @type {[string, number][]} */
const SPANS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];
const unit = (value, name) =>
  format("NumberFormat", { style: "unit", unit: name, unitDisplay: "long" }).format(value);

/** The two largest parts, as in "2 hours 5 minutes". */
export function duration(seconds) {
  if (seconds > 0 && seconds < 1) return `${number(seconds * 1000, 0)} ms`;
  const whole = Math.max(0, Math.round(seconds));
  const index = SPANS.findIndex(([, size]) => whole >= size || size === 1);
  const [[name, size], next] = SPANS.slice(index);
  const rest = next && Math.floor((whole % size) / next[1]);
  return [unit(Math.floor(whole / size), name), rest && unit(rest, next[0])]
    .filter(Boolean)
    .join(" ");
}

/** A time is a Date, ISO text, or seconds since 1970. */
const toDate = (time) => new Date(typeof time === "number" ? time * 1000 : time);

/** Times are the home's wherever the phone is, since the hub's own sentences stand beside them. */
function inHomeZone(options) {
  for (const timeZone of [state.me?.time_zone, state.me?.utc_offset].filter(Boolean)) {
    try {
      return format("DateTimeFormat", { timeZone, ...options });
    } catch {} // a name that this browser does not know
  }
  return format("DateTimeFormat", options);
}

export const dated = (time, options) => inHomeZone(options).format(toDate(time));
/** For a date with no time of day, such as "2026-03-01", which no zone may move. */
export const calendar = (date, options) => dated(date, { ...options, timeZone: "UTC" });

/** The home's date at a time, as days since 1970. */
export function dayNumber(time) {
  const digits = { calendar: "gregory", numberingSystem: "latn" };
  const parts = inHomeZone(digits).formatToParts(toDate(time));
  const part = (name) => Number(parts.find(({ type }) => type === name).value);
  return Date.UTC(part("year"), part("month") - 1, part("day")) / 86_400_000;
}

/** As "19:00" whatever the locale, since the hub's own sentences stand beside it. */
export const clock = (time) =>
  dated(time, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const relative = (value, name) =>
  format("RelativeTimeFormat", { numeric: "auto" }).format(value, name);

/** "today", "yesterday", "Monday" or "12 March". */
export function day(time) {
  const days = dayNumber(time) - dayNumber(new Date());
  if (Math.abs(days) <= 1) return relative(days, "day");
  if (Math.abs(days) < 7) return dated(time, { weekday: "long" });
  return dated(time, {
    day: "numeric",
    month: "long",
    year: Math.abs(days) > 300 ? "numeric" : undefined,
  });
}

/** Whether this phone's clock reads differently from the home's. */
export function elsewhere() {
  const now = new Date();
  const here = format("DateTimeFormat", { dateStyle: "short", timeStyle: "short" }).format(now);
  return here !== dated(now, { dateStyle: "short", timeStyle: "short" });
}

export const when = (time) => t("{day} at {time}", { day: day(time), time: clock(time) });

/** "just now", "5 minutes ago" or "in 2 hours". */
export function ago(time) {
  const seconds = (toDate(time).getTime() - Date.now()) / 1000;
  if (Math.abs(seconds) < 60) return t("just now");
  const [name, size] = SPANS.find(([, length]) => Math.abs(seconds) >= length) ?? SPANS[0];
  return relative(Math.trunc(seconds / size), name);
}
