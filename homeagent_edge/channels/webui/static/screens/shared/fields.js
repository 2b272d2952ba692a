// Fields that the forms for rules, scenes and devices share.
import {
  Button,
  calendar,
  Field,
  fahrenheit,
  fromCelsius,
  html,
  isDifference,
  singleTap,
  state,
  t,
  toCelsius,
  useMemo,
  useRef,
  useState,
  useStore,
} from "../../kit/index.js";
import { choice, known, label, withRoom } from "../../lib/words.js";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const { compare } = new Intl.Collator(undefined, { numeric: true });
const compareLoosely = new Intl.Collator(undefined, { sensitivity: "base" }).compare;

/** The options, and the value too if it is not among them: opening a form must change nothing. */
export const including = (options, value, words = value) =>
  !known(value) || options.some(([own]) => own === value) ? options : [...options, [value, words]];

/** A group of cards that can be added and removed. `Part` gets `value`, `onValue` and `props`. */
export function Parts({ title, add, Part, blank, least = 0, items, onItems, props, ordered }) {
  const keys = useRef([]).current;
  while (keys.length < items.length) keys.push(Math.max(0, ...keys) + 1);
  const remove = (index) => {
    keys.splice(index, 1);
    return onItems(items.filter((_, other) => other !== index));
  };
  const raise = (index) => {
    const swapped = (all) =>
      all.map((one, at) => all[{ [index]: index - 1, [index - 1]: index }[at]] ?? one);
    keys.splice(0, keys.length, ...swapped(keys));
    return onItems(swapped(items));
  };
  const card = (item, index) => html`<div class="card part" key=${keys[index]}>
    <${Part} ...${props} value=${item}
      onValue=${(value) => onItems(items.map((old, other) => (other === index ? value : old)))} />
    ${
      ordered &&
      index > 0 &&
      html`<${Button} kind="plain" onClick=${singleTap(() => raise(index))}>${t("Do this earlier")}<//>`
    }
    ${
      items.length > least &&
      html`<${Button} kind="plain" icon="close" label=${t("Remove")}
        onClick=${singleTap(() => remove(index))} />`
    }
  </div>`;
  return html`<fieldset class="parts">
    <legend>${title}</legend>
    ${items.map(card)}
    <${Button} kind="plain" icon="plus" onClick=${() => onItems([...items, blank])}>${add}<//>
  </fieldset>`;
}

/** Keeps what is typed as it is typed. Blank is undefined. The owner of `value` must give a new `key` to reset it. */
export function Amount({ value, onValue, shown = (own) => own, stored = (own) => own, ...more }) {
  const [text, setText] = useState(known(value) ? String(Number(shown(value).toFixed(3))) : "");
  const first = useRef(text).current;
  const typed = (now) => {
    setText(now);
    return onValue(now === "" ? undefined : stored(Number(now)));
  };
  return html`<${Field} type="number" step="any" defaultValue=${first} onValue=${typed}
    ...${more} />`;
}

export const Minutes = ({ value, ...more }) =>
  html`<${Amount} min="0" inputmode="decimal" value=${value || undefined}
    shown=${(seconds) => seconds / 60}
    stored=${(minutes) => Math.round(minutes * 600) / 10} ...${more} />`;

/** A value of a device's property, in the household's units. */
export function Value({ property, title = label(property.name), value, onValue, required }) {
  const { type, unit, minimum, maximum, choices = [] } = property;
  const none = ["", required ? t("Choose") : t("Leave as it is")];
  const shared = {
    label: title,
    value: value ?? "",
    onValue: (text) => onValue(text || undefined),
    required,
  };
  if (type === "number") {
    const converts = unit === "°C" && fahrenheit() && !isDifference(property.name);
    const shown = (own) => (converts && known(own) ? fromCelsius(own) : own);
    const sign = converts ? "°F" : unit;
    return html`<${Amount} label=${sign ? `${title} (${sign})` : title} value=${value}
      onValue=${onValue} shown=${shown}
      stored=${converts ? toCelsius : undefined} min=${shown(minimum)} max=${shown(maximum)}
      required=${required}
      placeholder=${required ? undefined : none[1]} />`;
  }
  if (type === "boolean") {
    return html`<${Field} ...${shared} value=${String(value ?? "")}
      options=${[none, ["true", t("On")], ["false", t("Off")]]}
      onValue=${(text) => onValue(text ? text === "true" : undefined)} />`;
  }
  if (type === "choice")
    return html`<${Field} ...${shared}
      options=${[none, ...choices.map((one) => [one, choice(one)])]} />`;
  if (type !== "color") return html`<${Field} ...${shared} />`;
  const colours = [
    ["#ff0000", t("Red")],
    ["#ff8000", t("Orange")],
    ["#ffe000", t("Yellow")],
    ["#00ff00", t("Green")],
  ].concat([
    ["#00ffff", t("Turquoise")],
    ["#0000ff", t("Blue")],
    ["#8000ff", t("Purple")],
    ["#ff60b0", t("Pink")],
  ]);
  return html`<${Field} ...${shared}
    options=${including([none, ...colours], value, t("The saved colour"))} />`;
}

/** Throws if the room has another device of this name: no sentence could tell the two apart. */
export function refuseTwin(name, area, ownIds) {
  const same = (a, b) => compareLoosely((a ?? "").trim(), (b ?? "").trim()) === 0;
  const fits = (one) => same(one.name, name) && (!area?.trim() || same(one.area, area));
  const [own, others] = [true, false].map((mine) =>
    [...(state.devices?.values() ?? [])].filter(({ id }) => ownIds.includes(id) === mine),
  );
  if (others.some(fits) && !own.some(fits))
    throw new Error(t("Another device is called {name}. Choose another name or room.", { name }));
}

export const useDevice = (id) => useStore((state) => state.devices?.get(id));

/** `fits` must be the same function each time. */
export function DevicePicker({ fits, value, onValue, title = t("Device") }) {
  const devices = useStore((state) => state.devices);
  const layout = useStore((state) => state.layout);
  const options = useMemo(() => {
    return [...devices.values()]
      .filter(fits)
      .map((one) => [one.id, withRoom(one)])
      .sort((a, b) => compare(a[1], b[1]));
  }, [layout, fits]);
  const gone = value && !devices.has(value);
  return html`<${Field} label=${title} value=${value}
    onValue=${(id) => onValue(devices.get(id))} required
    options=${including(
      [["", t("Choose a device")], ...options],
      value,
      devices.get(value)?.name ?? t("A device that is gone"),
    )}
    error=${gone && t("This device is gone. Choose another.")}
    hint=${
      !options.length &&
      t("The hub has no such device yet. An owner can add one under Add a device.")
    } />`;
}

/** No days is every day. */
export function Days({ value = [], onValue }) {
  const chosen = value.length ? value : DAYS;
  const flip = (day) => {
    const days = DAYS.filter((other) => chosen.includes(other) !== (other === day));
    if (days.length) onValue(days.length < DAYS.length ? days : []);
  };
  const name = (index, weekday) => calendar(`2024-01-0${1 + index}`, { weekday }); // from a Monday
  return html`<div class="days" role="group" aria-label=${t("Days")}>
    ${DAYS.map(
      (day, index) => html`<button type="button" aria-pressed=${chosen.includes(day)}
        aria-label=${name(index, "long")} onClick=${() => flip(day)}>${name(index, "short")}
        </button>`,
    )}
  </div>`;
}
