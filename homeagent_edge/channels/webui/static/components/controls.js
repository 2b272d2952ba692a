// The controls of a tile and of a device's sheet. Each offers only what its device can be told.
import { html, Icon, t, useRef, useState } from "../kit/index.js";
import { command } from "../lib/home.js";
import { holds, kindOf, verbsOf } from "../lib/kinds.js";
import { choice, known, label, valueWords } from "../lib/words.js";
import { Mode, Target } from "./climate.js";

const TRAVEL = ["open", "position", "pulse", "tilt"];

export const canSet = (device, name) => Boolean(device.properties[name]?.settable);

export function Slider({ device, name, pending, labelled }) {
  const [held, hold] = useState(null);
  const white = name === "color_temp";
  const dims = name === "brightness" || name === "speed";
  const { minimum = white ? 2000 : 0, maximum = white ? 6500 : 100 } = device.properties[name];
  const least = dims ? 0 : minimum;
  const reported = dims && device.state.on === false ? 0 : (device.state[name] ?? least);
  const value = held ?? pending?.[name] ?? reported;
  // A touch moves the knob at once, even if it turns out to be the start of a scroll.
  const scrolling = useRef(false);
  const grab = () => (scrolling.current = false);
  const letGo = (event) => {
    scrolling.current = true;
    event.target.value = pending?.[name] ?? reported;
    hold(null);
  };
  const move = (event) => (scrolling.current ? letGo(event) : hold(event.target.valueAsNumber));
  const release = (event) => {
    if (scrolling.current) return;
    const level = event.target.valueAsNumber;
    const power = canSet(device, "on") && (dims || white) ? { on: level > 0 } : {};
    command(device, power.on === false ? power : { ...power, [name]: Math.max(level, minimum) });
    hold(null);
  };
  const words = valueWords(device, name, value);
  const heading = html`<p class="level" aria-hidden="true"><span>${label(name)}</span><span>${words}
  </span></p>`;
  return html`${labelled && heading}<input
      type="range"
      class="slider ${name}"
      aria-label="${device.name} ${label(name).toLowerCase()}"
      aria-valuetext=${words}
      min=${least}
      max=${maximum}
      step=${dims || white ? 1 : (device.properties[name].step ?? 1)}
      value=${value}
      style=${{ "--level": `${(100 * (value - least)) / (maximum - least)}%` }}
      onPointerDown=${grab}
      onKeyDown=${grab}
      onPointerCancel=${letGo}
      onInput=${move}
      onChange=${release}
    />`;
}

function Press({ device, words, icon, changes }) {
  return html`<button aria-label="${words} ${device.name}"
    onClick=${() => command(device, changes)}>
    ${icon ? html`<${Icon} name=${icon} />` : words}
  </button>`;
}

/** Those that would change nothing are left out. */
function Verbs({ device }) {
  const done = ({ set, ends }) =>
    (holds(set, device.state) || holds(ends, device.state)) &&
    Object.keys(set).every((name) => device.properties[name].reported !== false);
  const applies = ({ button_while: states = {} }) =>
    Object.entries(states).every(
      ([name, values]) => !known(device.state[name]) || values.includes(device.state[name]),
    );
  return verbsOf(device)
    .filter((verb) => applies(verb) && !done(verb))
    .map(
      ({ button, icon, set }) =>
        html`<${Press} key=${button} device=${device} words=${t(button)} icon=${icon}
          changes=${set} />`,
    );
}

function Cover({ device }) {
  const press = (words, icon, changes) =>
    html`<${Press} device=${device} words=${words} icon=${icon} changes=${changes} />`;
  const by = TRAVEL.find((name) => canSet(device, name)) ?? "open";
  if (by === "pulse") return press(t("Press"), null, { pulse: true });
  const move = (open) => ({ [by]: by === "open" ? open : 100 * open });
  const arrows = device.kind === "cover";
  return [
    press(t("Open"), arrows && "up", move(true)),
    canSet(device, "stop") && press(t("Stop"), "stop", { stop: true }),
    press(t("Close"), arrows && "down", move(false)),
  ];
}

/** Each tap builds on what the last one asked for. */
function Steps({ device, pending }) {
  const name = kindOf(device).level;
  const { minimum = -Infinity, maximum = Infinity, step = 1 } = device.properties[name];
  const now = pending?.[name] ?? device.state[name];
  const press = (words, icon, sign) => {
    const next = Math.min(maximum, Math.max(minimum, Number((now + sign * step).toFixed(6))));
    return html`<button aria-label="${words} ${device.name}" disabled=${!known(now) || next === now}
      onClick=${() => command(device, { [name]: next })}><${Icon} name=${icon} /></button>`;
  };
  return [press(t("Lower"), "minus", -1), press(t("Raise"), "plus", 1)];
}

function Options({ device, pending }) {
  const value = pending?.option ?? device.state.option ?? "";
  const choose = ({ target }) => {
    command(device, { option: target.value });
    target.value = value; // until the hub says otherwise
  };
  return html`<select aria-label=${device.name} value=${value} onChange=${choose}>
    ${device.properties.option.choices?.map(
      (one) => html`<option value=${one}>${choice(one)}</option>`,
    )}
  </select>`;
}

/** A stored number need have no range, and so has no slider. */
export const steps = (device) =>
  ["number", "counter"].includes(device.kind) && canSet(device, kindOf(device).level);
const travels = (device) =>
  kindOf(device).level === "position" && TRAVEL.some((name) => canSet(device, name));
const heats = (device) => kindOf(device).level === "target_temperature";

export const isWide = (device) =>
  heats(device) || verbsOf(device).filter(({ icon }) => !icon).length > 2;

/** The properties that `buttons` sets. */
export function withButtons(device) {
  if (travels(device)) return ["open", "stop"];
  if (heats(device)) return ["target_temperature", "mode"];
  if (device.kind === "choice") return ["option"];
  // A choice keeps its list, which may have more than the buttons do.
  const set = verbsOf(device).flatMap((verb) => Object.keys(verb.set));
  return set.filter((name) => device.properties[name].type === "boolean");
}

/** `pending` is what a command under way asks for. Null if the device has no such controls. */
export function buttons(device, pending) {
  const part = (Part) => html`<${Part} device=${device} pending=${pending} />`;
  if (travels(device)) return part(Cover);
  if (steps(device)) return part(Steps);
  if (device.kind === "choice" && canSet(device, "option")) return part(Options);
  if (heats(device)) {
    return [
      canSet(device, "target_temperature") && part(Target),
      canSet(device, "mode") && part(Mode),
    ];
  }
  return verbsOf(device).length ? part(Verbs) : null;
}

/** What fits in a tile's foot. */
export function controls(device, pending) {
  const name = [kindOf(device).level, "brightness", "speed"].find((one) => canSet(device, one));
  return (
    buttons(device, pending) ??
    (name && html`<${Slider} device=${device} pending=${pending} name=${name} />`)
  );
}
