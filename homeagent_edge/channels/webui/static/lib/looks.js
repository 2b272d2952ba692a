// The theme and the language. Each browser keeps its own choice; plugins offer more as data.
import { readInOrder } from "./api.js";
import { state, update } from "./store.js";

const COLOURS = [
  "page",
  "card",
  "well",
  "line",
  "text",
  "quiet",
  "accent",
  "on-accent",
  "accent-wash",
].concat(["glow", "glow-wash", "warn", "warn-wash", "bad", "bad-wash"]);
const DARK_MEDIA = { light: "not all", dark: "all" };
const unsaved = {}; // for a browser whose storage is switched off

export const themeId = (theme) => `${theme.plugin}/${theme.id}`;

/** `what` is "theme" or "language". Empty means that it follows the system. */
export function chosen(what) {
  try {
    return localStorage.getItem(what) ?? "";
  } catch {
    return unsaved[what] ?? "";
  }
}

export function choose(what, value) {
  try {
    localStorage.setItem(what, value);
  } catch {
    unsaved[what] = value;
  }
  applyLooks();
}

function isDark(colour) {
  const digits = colour.length < 7 ? colour.replace(/\w/g, "$&$&") : colour;
  const [red, green, blue] = digits.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  return 0.3 * red + 0.6 * green + 0.1 * blue < 128;
}

function applyTheme() {
  const colours = state.ui.themes.find((theme) => themeId(theme) === chosen("theme"))?.colors ?? {};
  const base = colours.page ? (isDark(colours.page) ? "dark" : "light") : chosen("theme");
  document
    .getElementById("dark")
    ?.setAttribute("media", DARK_MEDIA[base] ?? "(prefers-color-scheme: dark)");
  const root = document.documentElement;
  for (const name of COLOURS) root.style.setProperty(`--${name}`, colours[name] ?? "");
  const page = getComputedStyle(root).getPropertyValue("--page");
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", page);
}

function localeOf(pack) {
  try {
    return Intl.getCanonicalLocales(pack.id)[0];
  } catch {
    return undefined;
  }
}

function applyLanguage() {
  const wanted = chosen("language") ? [chosen("language")] : navigator.languages;
  const tags = wanted.flatMap((tag) => [tag, tag.split("-")[0]]).map((tag) => tag.toLowerCase());
  const packFor = (tag) => state.ui.languages.find(({ id }) => id.toLowerCase() === tag);
  const pack = packFor(tags.find((tag) => tag === "en" || packFor(tag)));
  const language = pack ? { ...pack, locale: localeOf(pack) } : null;
  document.documentElement.lang = language?.locale ?? "en";
  if (JSON.stringify(language) !== JSON.stringify(state.language)) update({ language });
}

export function applyLooks() {
  applyTheme();
  applyLanguage();
}

// A digest, so that what an overlay said does not stay in the browser.
const markOf = (overlay) =>
  [...JSON.stringify(overlay)].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) | 0, 0);
const dismissed = () => chosen("dismissed").split(" ").filter(Boolean).map(Number);

export const isDismissed = (overlay) => dismissed().includes(markOf(overlay));
export const dismiss = (overlay) =>
  choose("dismissed", [...dismissed(), markOf(overlay)].join(" "));

export const loadLooks = () => readInOrder("/plugins/ui", showLooks);

function showLooks(ui) {
  // One that is changed, or taken back and shown again, is news.
  choose("dismissed", ui.overlays.filter(isDismissed).map(markOf).join(" "));
  update({ ui });
  applyLooks();
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", applyTheme);
