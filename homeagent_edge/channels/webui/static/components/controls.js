// The controls of a tile and of a device's sheet. Each offers only what its device can be told.
import { html, Icon, t, useRef, useState } from "../kit/index.js";
import { command } from "../lib/home.js";
import { label, valueWords } from "../lib/words.js";
import { Mode, Target } from "./climate.js";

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

function Lock({ device }) {
  const { locked } = device.state;
  const press = (words, to) =>
    html`<${Press} device=${device} words=${words} changes=${{ locked: to }} />`;
  return [locked !== true && press(t("Lock"), true), locked !== false && press(t("Unlock"), false)];
}

function Cover({ device }) {
  const press = (words, icon, changes) =>
    html`<${Press} device=${device} words=${words} icon=${icon} changes=${changes} />`;
  const move = (open) => (canSet(device, "open") ? { open } : { position: open ? 100 : 0 });
  if (!canSet(device, "open") && !canSet(device, "position")) {
    return canSet(device, "pulse") && press(t("Press"), null, { pulse: true });
  }
  return [
    press(t("Open"), "up", move(true)),
    canSet(device, "stop") && press(t("Stop"), "stop", { stop: true }),
    press(t("Close"), "down", move(false)),
  ];
}

/** `pending` is what a command under way asks for. Null if the device has no such controls. */
export function buttons(device, pending) {
  const part = (Part) => html`<${Part} device=${device} pending=${pending} />`;
  if (device.kind === "lock") return canSet(device, "locked") ? part(Lock) : null;
  if (device.kind === "cover") return part(Cover);
  if (device.kind === "climate") {
    return [
      canSet(device, "target_temperature") && part(Target),
      canSet(device, "mode") && part(Mode),
    ];
  }
  return null;
}

/** What fits in a tile's foot. */
export function controls(device, pending) {
  const name = ["brightness", "speed"].find((level) => canSet(device, level));
  return (
    buttons(device, pending) ??
    (name && html`<${Slider} device=${device} pending=${pending} name=${name} />`)
  );
}
