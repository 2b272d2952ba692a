// The order of the tiles, and finding some among a thousand.
import { t } from "./text.js";
import { batteryLow } from "./words.js";

const { compare } = new Intl.Collator(undefined, { numeric: true });
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

const MODES = ["flag", "choice", "number", "counter"];

/** People and modes that are in no room get a heading of their own. */
const heading = ({ area, kind }) =>
  area ?? (kind === "person" ? t("Who is home") : MODES.includes(kind) ? t("Modes") : null);

/** `{id, area, heading, words}` for each device: in the order of `areas`, and those with no room last. */
export function arrange(devices, kinds, areas) {
  const order = new Map(kinds.map(({ name }, index) => [name, index]));
  const rank = (device) => order.get(device.kind) ?? kinds.length;
  const apart = (device) => (device.area ? "" : (heading(device) ?? ""));
  const rooms = new Map(areas.map(({ name }, index) => [name, index]));
  const place = (device) => rooms.get(device.area) ?? areas.length;
  return [...devices]
    .sort(
      (a, b) =>
        place(a) - place(b) ||
        compare(apart(b), apart(a)) ||
        rank(a) - rank(b) ||
        compare(a.name, b.name),
    )
    .map((device) => {
      const { id, area, name, aliases, kind, device_class: finer } = device;
      const noun = kinds[order.get(kind)]?.nouns?.[0];
      return {
        id,
        area,
        heading: heading(device),
        words: fold([name, area, kind, noun, finer, ...aliases].join(" ")),
      };
    });
}

/** Every word must occur, in any order, whatever its case and accents. */
export function matching(layout, query) {
  const wanted = fold(query).split(/\s+/);
  return layout.filter(({ words }) => wanted.every((word) => words.includes(word)));
}

export function byRoom(layout) {
  const rooms = new Map();
  for (const { id, heading: room } of layout) rooms.get(room)?.push(id) ?? rooms.set(room, [id]);
  return [...rooms];
}

export const alarmed = ({ state }) => Boolean(state.water_leak || state.smoke || state.triggered);

/** Open or unlocked. A blind that is up, or an open valve, is nothing to point out. */
export function standsOpen({ kind, guarded, state }) {
  const usual = ["cover", "valve"].includes(kind) && !guarded;
  return state.locked === false || Boolean(state.open && !usual);
}

/** The questions that people have at a glance. */
export const glances = () => [
  {
    icon: "unconfirmed",
    words: (n) => t("{n} to check", { n }),
    fits: (device) => !device.available || alarmed(device) || batteryLow(device),
  },
  {
    icon: "light",
    words: (n) => t("{n} on", { n }),
    fits: (device) =>
      device.available &&
      device.state.on &&
      !device.members.length &&
      !["climate", "flag"].includes(device.kind),
  },
  {
    icon: "door",
    words: (n) => t("{n} open", { n }),
    fits: (device) => device.available && standsOpen(device),
  },
];
