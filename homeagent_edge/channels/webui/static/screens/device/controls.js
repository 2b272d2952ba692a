import { buttons, canSet, Slider, steps, withButtons } from "../../components/controls.js";
import {
  Button,
  fahrenheit,
  fromCelsius,
  html,
  isDifference,
  List,
  Row,
  Switch,
  t,
  toCelsius,
  useState,
} from "../../kit/index.js";
import { command } from "../../lib/home.js";
import { kindOf } from "../../lib/kinds.js";
import { choice, known, label, valueWords } from "../../lib/words.js";

const SLIDERS = ["brightness", "speed", "color_temp", "position", "tilt"];

const sliders = (device) =>
  [...new Set([...SLIDERS, kindOf(device).level])].filter(
    (name) =>
      canSet(device, name) &&
      device.properties[name].type === "number" &&
      !steps(device) &&
      !withButtons(device).includes(name),
  );

/** Whether the top of the sheet already has a control for this property. */
export function shownElsewhere(device, { name, settable }) {
  // A fade is a part of a command, and nothing to set by itself.
  const shown = ["on", "color", "transition", ...sliders(device), ...withButtons(device)];
  return settable && shown.includes(name);
}

function Colours({ device }) {
  const colours = [
    ["#ff0000", t("Red")],
    ["#ff8000", t("Orange")],
    ["#ffe000", t("Yellow")],
    ["#00ff00", t("Green")],
    ["#00ffff", t("Turquoise")],
    ["#0000ff", t("Blue")],
    ["#8000ff", t("Purple")],
    ["#ff60b0", t("Pink")],
  ];
  const set = (color) => command(device, { ...(canSet(device, "on") && { on: true }), color });
  const swatch = (
    colour,
    name,
  ) => html`<button aria-label=${name} aria-pressed=${colour === device.state.color}
    style=${{ "--swatch": colour }} onClick=${() => set(colour)} />`;
  return html`<div class="device-colours" role="group" aria-label=${t("Colour")}>
    ${colours.map(([colour, name]) => swatch(colour, name))}
    <input type="color" aria-label=${t("Any colour")}
      defaultValue=${device.state.color ?? "#ffffff"}
      onChange=${({ target }) => set(target.value)} />
  </div>`;
}

export function Controls({ device, pending }) {
  const row = buttons(device, pending);
  const slider = (name) =>
    html`<${Slider} key=${name} device=${device} name=${name} pending=${pending} labelled />`;
  return html`
    ${row && html`<div class="foot">${row}</div>`}
    ${sliders(device).map(slider)}
    ${canSet(device, "color") && html`<${Colours} device=${device} />`}
  `;
}

/** Shows what was reported, except while it is being typed in. */
function Typed({ property: { name, type, unit, minimum, maximum }, value, disabled, onSet }) {
  const [typed, setTyped] = useState(null);
  const converts = unit === "°C" && fahrenheit() && !isDifference(name);
  const shown = (own) => (converts && known(own) ? fromCelsius(own) : own);
  const finish = ({ target }) => {
    if (!target.reportValidity()) return;
    if (type !== "number") onSet(target.value);
    else if (target.value) onSet(converts ? toCelsius(target.valueAsNumber) : target.valueAsNumber);
    setTyped(null);
  };
  return html`<span class="device-typed">
    <input type=${type} aria-label=${label(name)} value=${typed ?? shown(value) ?? ""} step="any"
      disabled=${disabled}
      min=${shown(minimum)} max=${shown(maximum)} onInput=${({ target }) => setTyped(target.value)}
      onChange=${finish} />
    ${converts ? "°F" : unit}
  </span>`;
}

function Editor({ property, value, disabled, onSet }) {
  const name = label(property.name);
  if (property.type === "boolean" && property.reported === false) {
    return html`<${Button} aria-label=${name} disabled=${disabled} onClick=${() => onSet(true)}>
      ${t("Press")}<//>`;
  }
  if (property.type === "boolean") {
    return html`<${Switch} label=${name} checked=${value} disabled=${disabled}
      onChange=${onSet} />`;
  }
  if (property.type !== "choice")
    return html`<${Typed} ...${{ property, value, disabled, onSet }} />`;
  const choose = ({ target }) => {
    onSet(target.value);
    target.value = value ?? ""; // until the device says otherwise
  };
  return html`<select aria-label=${name} value=${value ?? ""} disabled=${disabled}
    onChange=${choose}>
    <option value="" disabled hidden>${t("Choose")}</option>
    ${property.choices?.map((one) => html`<option value=${one}>${choice(one)}</option>`)}
  </select>`;
}

export function Properties({ device, properties, disabled }) {
  const row = (property) => {
    const { name, settable, type } = property;
    if (!settable || type === "json")
      return html`<${Row} key=${name} title=${label(name)} value=${valueWords(device, name)} />`;
    return html`<${Row} key=${name} title=${label(name)}>
      <${Editor} property=${property} value=${device.state[name]} disabled=${disabled}
        onSet=${(value) => command(device, { [name]: value })} />
    <//>`;
  };
  return html`<${List}>${properties.map(row)}<//>`;
}
