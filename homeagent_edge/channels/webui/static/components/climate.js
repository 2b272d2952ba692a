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
export function Target({ device, pending }) {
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
