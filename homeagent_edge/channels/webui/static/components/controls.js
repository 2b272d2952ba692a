// The controls of a tile and of a device's sheet. Each offers only what its device can be told.
import {
  degrees,
  fahrenheit,
  fromCelsius,
  html,
  Icon,
  t,
  toCelsius,
  useRef,
  useState,
} from "../kit/index.js";
import { command } from "../lib/home.js";
import { choice, label, valueWords } from "../lib/words.js";

const STEP_PAUSE_MS = 700;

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

/** One step warmer or cooler, in °C: a whole degree Fahrenheit, or at least half a Celsius one. */
function stepped(celsius, sign, { minimum = 5, maximum = 35, step }) {
  const grain = step || (fahrenheit() ? 0.1 : 0.5);
  const aim = fahrenheit()
    ? toCelsius(Math.round(fromCelsius(celsius)) + sign)
    : celsius + sign * 0.5;
  const snapped = Math.round(aim / grain) * grain;
  const next = sign * (snapped - celsius) > 0.01 ? snapped : snapped + sign * grain;
  return Math.min(maximum, Math.max(minimum, Number(next.toFixed(2))));
}

/** Taps are gathered, so that a battery valve gets one command and not five. */
function Target({ device, pending }) {
  const [wanted, want] = useState(null);
  const timer = useRef(); // outlives the control, so that closing a sheet loses no tap
  const value = wanted ?? pending?.target_temperature ?? device.state.target_temperature;
  const nudge = (words, icon, sign) => {
    const choose = () => {
      const next = stepped(value ?? 20, sign, device.properties.target_temperature);
      want(next);
      clearTimeout(timer.current);
      timer.current = setTimeout(() => {
        command(device, { target_temperature: next });
        return want(null);
      }, STEP_PAUSE_MS);
    };
    return html`<button aria-label=${words} onClick=${choose}><${Icon} name=${icon} /></button>`;
  };
  const whole = fahrenheit() ? toCelsius(Math.round(fromCelsius(value))) : value;
  return html`
    ${nudge(t("{name} cooler", device), "minus", -1)}
    <output class=${wanted !== null || pending ? "asked" : ""}
      aria-label=${t("{name} target", device)}>
      ${typeof value === "number" ? degrees(whole) : t("Not set")}
    </output>
    ${nudge(t("{name} warmer", device), "plus", 1)}
  `;
}

function Mode({ device, pending }) {
  const value = pending?.mode ?? device.state.mode ?? "";
  const choose = ({ target }) => {
    command(device, { mode: target.value });
    target.value = value; // in case it is guarded, and then not confirmed
  };
  return html`<select aria-label=${t("{name} mode", device)} value=${value} onChange=${choose}>
    <option value="" disabled hidden>${t("Mode")}</option>
    ${device.properties.mode.choices?.map(
      (mode) => html`<option value=${mode}>${choice(mode)}</option>`,
    )}
  </select>`;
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
