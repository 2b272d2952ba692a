// What a rule or a scene asks of one device.
import { Field, fahrenheit, html, t } from "../../kit/index.js";
import { asked, known, label } from "../../lib/words.js";
import { Amount, DevicePicker, Minutes, useDevice, Value } from "./fields.js";

const TWO_WAY = ["on", "open", "locked"];
const ONE_WAY = ["pulse", "stop"];
const VERBS = [...TWO_WAY, ...ONE_WAY];
const EXCLUDES = { color: "color_temp", color_temp: "color" };

export const settable = (device) =>
  Object.values(device.properties).filter(
    (one) => one.settable && one.type !== "json" && one.name !== "transition",
  );
export const workable = (device) => settable(device).length > 0;
const has = (device, name) => device.properties[name]?.settable;

/** Those beside its verbs: what it is for, and any setting that is already asked for. */
function levels(device, set) {
  const all = settable(device).filter(({ name }) => !VERBS.includes(name));
  const onlySettings = settable(device).every(({ setting }) => setting);
  return all.filter(({ name, setting }) => !setting || onlySettings || name in set);
}

const steppable = (device, adjust = {}) =>
  settable(device).filter(
    ({ name, type, setting }) => type === "number" && (!setting || name in adjust),
  );

/** A step in degrees has no offset. */
function Adjustment({ property: { name, unit }, value, onValue }) {
  const scale = unit === "°C" && fahrenheit() ? 1.8 : 1;
  const sign = scale === 1 ? unit : "°F";
  return html`<${Amount} label=${sign ? `${label(name)} (± ${sign})` : `${label(name)} (±)`}
    hint=${t("A minus sign lowers it.")} placeholder=${t("Leave as it is")} value=${value}
    shown=${(own) => Math.round(own * scale * 10) / 10}
    stored=${(typed) => Math.round((typed / scale) * 100) / 100} onValue=${onValue} />`;
}

function verbs(device, mayToggle) {
  const option = (name, value) => [`${name} ${value}`, asked({ [name]: value })];
  const twoWay = TWO_WAY.filter((name) => has(device, name));
  return [
    ...twoWay.flatMap((name) => [option(name, true), option(name, false)]),
    ...ONE_WAY.filter((name) => has(device, name)).map((name) => option(name, true)),
    ...(mayToggle && twoWay.length ? [["toggle", t("Switch to the opposite")]] : []),
    ...(mayToggle && steppable(device).length ? [["adjust", t("Raise or lower by…")]] : []),
  ];
}

function firstStep(device) {
  if (!device) return { device: "" };
  const name = device.kind !== "climate" && VERBS.find((one) => has(device, one));
  return { device: device.id, set: name ? { [name]: true } : {} };
}

/** Another device that can do the same keeps what was asked of the last. */
function moved(value, device) {
  const names = Object.keys({ ...value.set, ...value.adjust });
  const fits =
    device &&
    (value.toggle
      ? TWO_WAY.some((name) => has(device, name))
      : names.length &&
        names.every((name) => has(device, name === "transition" ? "brightness" : name)));
  return fits ? { ...value, device: device.id } : firstStep(device);
}

/** `value` is `{device, set}`. In a rule it may also toggle, adjust, or last for a while. */
export function Change({ value, onValue, inRule }) {
  const device = useDevice(value.device);
  const picker = html`<${DevicePicker} fits=${workable} value=${value.device}
    onValue=${(one) => onValue(moved(value, one))} />`;
  if (!device) return picker;
  const set = value.set ?? {};
  const name = VERBS.find((one) => known(set[one])) ?? "";
  const verb = value.toggle
    ? "toggle"
    : value.adjust
      ? "adjust"
      : name
        ? `${name} ${set[name]}`
        : "";
  const extras = levels(device, set);
  const options = [...verbs(device, inRule), ...(extras.length ? [["", t("Set to…")]] : [])];
  const choose = (picked) => {
    if (picked === "toggle") return onValue({ device: device.id, toggle: true });
    if (picked === "adjust") return onValue({ device: device.id, adjust: {} });
    const [own, state] = picked.split(" ");
    onValue({ device: device.id, set: own ? { [own]: state === "true" } : {} });
  };
  const level = (
    property,
  ) => html`<${Value} key="${device.id} ${verb} ${property.name}" property=${property}
    value=${set[property.name]}
    onValue=${(now) => onValue({ ...value, set: { ...set, [property.name]: now } })} />`;
  const step = (property) => html`<${Adjustment} key="${device.id} by ${property.name}"
    property=${property} value=${value.adjust[property.name]}
    onValue=${(now) => onValue({ ...value, adjust: { ...value.adjust, [property.name]: now } })} />`;
  const wanted = ({ name: own }) =>
    known(set[own]) || (["", "on true"].includes(verb) && !known(set[EXCLUDES[own]]));
  return html`
    ${picker}
    ${
      options.length > 1 &&
      html`<${Field} label=${t("Do")} options=${options} value=${verb}
        onValue=${choose} />`
    }
    <div class="pair">
      ${value.adjust && steppable(device, value.adjust).map(step)}
      ${extras.filter(wanted).map(level)}
      ${
        !value.toggle &&
        has(device, "brightness") &&
        html`<${Amount} key="${device.id} ${verb} fade" label=${t("Fade (seconds)")} min="0"
          placeholder="0" value=${set.transition}
          onValue=${(transition) => onValue({ ...value, set: { ...set, transition } })} />`
      }
      ${
        inRule &&
        !value.toggle &&
        !ONE_WAY.includes(name) &&
        html`<${Minutes} key="${device.id} ${verb}" label=${t("For (minutes)")}
            placeholder=${t("For good")}
          value=${value.for_seconds}
          onValue=${(for_seconds) => onValue({ ...value, for_seconds })} />`
      }
    </div>
  `;
}
