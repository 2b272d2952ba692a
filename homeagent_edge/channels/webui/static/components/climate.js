// A thermostat's or water heater's target and mode.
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
import { choice } from "../lib/words.js";

const STEP_PAUSE_MS = 700;
const ROW = { display: "flex", alignItems: "center", gap: "4px" };

/** One step warmer or cooler, in °C: a whole degree Fahrenheit, or at least half a Celsius one. */
function stepped(celsius, sign, { minimum = 5, maximum = Number.POSITIVE_INFINITY, step }) {
  const grain = step || (fahrenheit() ? 0.1 : 0.5);
  const aim = fahrenheit()
    ? toCelsius(Math.round(fromCelsius(celsius)) + sign)
    : celsius + sign * 0.5;
  const snapped = Math.round(aim / grain) * grain;
  const next = sign * (snapped - celsius) > 0.01 ? snapped : snapped + sign * grain;
  return Math.min(maximum, Math.max(minimum, Number(next.toFixed(2))));
}

/** Both targets, one above the other, while it heats to one and cools to the other. */
export function Target({ device, pending }) {
  const { target_low: low, target_high: high, mode } = device.properties;
  const ranges = !mode || ["auto", "heat_cool"].includes(device.state.mode);
  const stepper = (name, label) =>
    html`<${Stepper} key=${name} device=${device} pending=${pending} name=${name} label=${label} />`;
  if (!(ranges && low?.settable && high?.settable)) {
    return stepper("target_temperature", device.name);
  }
  const row = (name, word, label) =>
    html`<div style=${ROW}><span style=${{ fontSize: "0.8rem", width: "2.6em" }}>${word}</span>
      ${stepper(name, label)}</div>`;
  return html`<div style=${{ display: "grid", flex: 1, gap: "4px", minWidth: 0 }}>
    ${row("target_high", t("Cool"), t("{name} cooling", device))}
    ${row("target_low", t("Heat"), t("{name} heating", device))}
  </div>`;
}

/** Taps are gathered, so that a battery valve gets one command and not five. */
function Stepper({ device, pending, name, label }) {
  const [wanted, want] = useState(null);
  const timer = useRef(); // outlives the control, so that closing a sheet loses no tap
  const value = wanted ?? pending?.[name] ?? device.state[name];
  const named = { name: label };
  const nudge = (words, icon, sign) => {
    const choose = () => {
      const next = stepped(value ?? 20, sign, device.properties[name]);
      if (typeof value === "number" && sign * (next - value) <= 0) return; // at or past a limit
      want(next);
      clearTimeout(timer.current);
      timer.current = setTimeout(() => {
        command(device, { [name]: next });
        return want(null);
      }, STEP_PAUSE_MS);
    };
    return html`<button aria-label=${words} onClick=${choose}><${Icon} name=${icon} /></button>`;
  };
  const whole = fahrenheit() ? toCelsius(Math.round(fromCelsius(value))) : value;
  return html`
    ${nudge(t("{name} cooler", named), "minus", -1)}
    <output class=${wanted !== null || pending ? "asked" : ""}
      aria-label=${t("{name} target", named)}>
      ${typeof value === "number" ? degrees(whole) : t("Not set")}
    </output>
    ${nudge(t("{name} warmer", named), "plus", 1)}
  `;
}

export function Mode({ device, pending }) {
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
