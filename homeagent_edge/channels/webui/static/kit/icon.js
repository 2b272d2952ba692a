import { kindOf } from "../lib/kinds.js";
import { html } from "../lib/ui.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const LOCK_BODY = "M6 11h12v9H6zM12 14.5v2";

// Strokes on a grid of 24.
const PATHS = {
  home: "M4 11l8-7 8 7v9h-5.5v-5.5h-5V20H4z",
  chat: "M4 5h16v11h-9l-4.5 4v-4H4z",
  person: `${ring(12, 8.5, 3.5)}M5 20c.8-3.5 3.5-5 7-5s6.2 1.5 7 5`,
  light: "M9 17c0-2.5-3-3.5-3-7.5a6 6 0 0 1 12 0c0 4-3 5-3 7.5zM10 20.5h4",
  switch: "M12 3.5V12M7.5 6.5a7.5 7.5 0 1 0 9 0",
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  fan: "M3 9h10a2.5 2.5 0 1 0-2.5-2.5M3 13h15a3 3 0 1 1-3 3M3 17h7",
  cover: `M4 4h16M5 8h14M5 12h14M12 12v5${ring(12, 18.5, 1.5)}`,
  garage: "M3 20V9l9-5 9 5v11M7 20v-8h10v8M7 16h10",
  lock: `${LOCK_BODY}M8.5 11V8a3.5 3.5 0 0 1 7 0v3`,
  unlocked: `${LOCK_BODY}M8.5 11V7a3.5 3.5 0 0 1 6.8-1.2`,
  climate: "M10 13.5V5a2 2 0 0 1 4 0v8.5a4 4 0 1 1-4 0zM12 11v6",
  sensor: "M3 12h4l3-7 4 14 3-7h4",
  motion: `${ring(12, 12, 1.5)}M8 8a5.7 5.7 0 0 0 0 8M16 8a5.7 5.7 0 0 1 0 8M5 5a10 10 0 0 0 0 14M19 5a10 10 0 0 1 0 14`,
  door: "M4 20h16M7 20V4h10v16M14 12v1",
  window: "M5 4h14v16H5zM12 4v16M5 12h14",
  water: "M12 3.5c3.5 4.5 6 7.3 6 10.5a6 6 0 0 1-12 0c0-3.2 2.5-6 6-10.5z",
  button: ring(12, 12, 8) + ring(12, 12, 3),
  speaker: `M6.5 3.5h11v17h-11zM12 7v.1${ring(12, 14.5, 3)}`,
  vacuum: `${ring(12, 12, 8.5)}M4.5 14.5h15${ring(12, 9, 1.5)}`,
  valve: "M4 11l16 8v-8L4 19zM12 15V6M8 6h8",
  siren: "M7 17v-4a5 5 0 0 1 10 0v4M5 17h14v3H5zM12 3v2M4.5 6l1.5 1.5M19.5 6L18 7.5",
  flame: "M12 3c.5 4 6 6 6 11.5a6 6 0 0 1-12 0c0-2 1-3.5 2.5-5 .5 1.5 1 2 2 2.5C11 9 10.5 6 12 3z",
  flag: "M6 21V4M6 5h12l-3 4 3 4H6",
  counter: "M6 5v14M10 5v14M14 5v14M18 5v14M3 16l18-8",
  previous: "M18 6v12l-9-6zM6 6v12",
  next: "M6 6v12l9-6zM18 6v12",
  done: "M5 12.5l4.5 4.5L19 7.5",
  pending: "M12 4a8 8 0 1 1-8 8",
  waiting: `${ring(12, 12, 8.5)}M12 7.5V12l3 2`,
  unconfirmed: "M12 4l9 16H3zM12 10v4.5M12 17.2v.1",
  failed: `${ring(12, 12, 8.5)}M9 9l6 6M15 9l-6 6`,
  unavailable: `${ring(12, 12, 8.5)}M6 6l12 12`,
  up: "M6 15l6-6 6 6",
  down: "M6 9l6 6 6-6",
  stop: "M7 7h10v10H7z",
  send: "M12 19V5M6 11l6-6 6 6",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  left: "M15 5l-7 7 7 7",
  right: "M9 6l6 6-6 6",
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  more: ring(5, 12, 1) + ring(12, 12, 1) + ring(19, 12, 1),
  add: `${ring(12, 12, 8.5)}M12 8v8M8 12h8`,
  info: `${ring(12, 12, 8.5)}M12 11v5M12 8v.1`,
  search: `${ring(10.5, 10.5, 6.5)}M15.5 15.5L20 20`,
  list: "M4 7l1.5 1.5L8 5.5M4 16l1.5 1.5L8 14.5M12 7h8M12 16h8",
  rule: "M13 3L5 13.5h6L10.5 21 19 10.5h-6z",
  scene:
    "M10 5l1.8 5.2L17 12l-5.2 1.8L10 19l-1.8-5.2L3 12l5.2-1.8zM18.5 3.5v4M16.5 5.5h4M19 17v3M17.5 18.5h3",
  memory: "M5 18V6a2 2 0 0 1 2-2h12v12H7a2 2 0 0 0 0 4h12M9.5 8.5h5",
  activity: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4.5v4h4M12 8v4.5l3 1.5",
  plugin: "M4 8h4.5a2.5 2.5 0 1 1 3.5 0h4v4a2.5 2.5 0 1 1 0 3.5V20H4z",
  settings: `M4 7h8M17 7h3M4 17h3M12 17h8${ring(14.5, 7, 2.5)}${ring(9.5, 17, 2.5)}`,
  system: "M7 7h10v10H7zM10 4v3M14 4v3M10 17v3M14 17v3M4 10h3M4 14h3M17 10h3M17 14h3",
  shield: "M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6zM9 12l2 2 4-4",
  key: `${ring(8, 15.5, 4)}M11 12.5L19 4.5M16 7.5l3 3`,
  edit: "M4 20l1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  trash: "M5 7h14M9.5 7V4h5v3M7 7l1 13h8l1-13",
  play: "M8 5l11 7-11 7z",
  pause: "M9 6v12M15 6v12",
  refresh: "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4.5v4h-4",
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M5 15v5h14v-5",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 15v5h14v-5",
  copy: "M9 9h11v11H9zM15 5.5V4H4v11h1.5",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  photo: `M4 5h16v14H4zM4 16l5-5 5 5 2-2 4 4${ring(15.5, 9.5, 1)}`,
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  bell: "M5 17c1.5-1.5 1.5-3.5 1.5-7a5.5 5.5 0 0 1 11 0c0 3.5 0 5.5 1.5 7zM10 20.5h4",
  timer: `${ring(12, 13.5, 7.5)}M12 9.5v4l2.5 1.5M9.5 3h5`,
  offline:
    "M4 4l16 16M3 9.5a14 14 0 0 1 3-2M10.5 6A14 14 0 0 1 21 9.5M6.5 13.5a9 9 0 0 1 4-2.3M9.5 17a4 4 0 0 1 5 0",
};

/** One of those above by `name`, or a screen's own `path`. A kind may give a path as its name. */
export function Icon({ name, path }) {
  const listed = Object.hasOwn(PATHS, name);
  const other = /^M[\d\s.-]/.test(name) ? name : PATHS.plugin;
  return html`<svg class="icon ${listed ? `icon-${name}` : ""}" viewBox="0 0 24 24"
    aria-hidden="true">
    <path d=${path ?? (listed ? PATHS[name] : other)} />
  </svg>`;
}

export function deviceIcon({ kind, device_class: finer, state }) {
  if (kind === "lock") return state.locked === false ? "unlocked" : "lock";
  if (["plug", "garage", "door", "window", "motion"].includes(finer)) return finer;
  if (kind !== "sensor") return kindOf({ kind }).icon ?? "plugin";
  return "water_leak" in state ? "water" : "temperature" in state ? "climate" : kind;
}
