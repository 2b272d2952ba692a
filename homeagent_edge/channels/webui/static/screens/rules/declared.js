// The form of a trigger, condition or action, drawn from the fields that it declares.
import {
  capital,
  Field,
  fahrenheit,
  fromCelsius,
  html,
  t,
  toCelsius,
  useStore,
} from "../../kit/index.js";
import { known, label } from "../../lib/words.js";
import { Amount, DevicePicker, including, Minutes, Parts } from "../shared/fields.js";

const everyDevice = () => true;
const BLANK = { device: "" };
const LIMITS = ["above", "below"];

/** What is typed as true, false or a number is meant as that. */
function typed(text) {
  if (text === "") return undefined;
  return (
    { true: true, false: false }[text] ?? (String(Number(text)) === text ? Number(text) : text)
  );
}

function useProperties() {
  const devices = useStore((state) => state.devices);
  const all = [...devices.values()].flatMap((device) => Object.values(device.properties));
  return new Map(all.filter((one) => one.reported !== false).map((one) => [one.name, one]));
}

function options({ type, choices }, { parts, triggers }, properties, devices) {
  if (type === "choice") return choices.map((one) => [one, capital(t(one))]);
  if (type === "person")
    return [
      ["me", t("Me, on my phone too")],
      ["everyone", t("Everyone")],
      ["{device}", t("Whoever came or went")],
      ...parts.people,
    ];
  if (type === "trigger")
    return Array.from({ length: triggers }, (_, index) => [
      String(index + 1),
      t("Trigger {number}", { number: index + 1 }),
    ]);
  const names =
    type === "area"
      ? [...devices.values()].map(({ area }) => area).filter(Boolean)
      : [...properties.keys(), "battery", "available"];
  return [...new Set(names)].sort().map((one) => [one, type === "area" ? one : label(one)]);
}

function Entry({ field, part, onValue, rule }) {
  const devices = useStore((state) => state.devices);
  const properties = useProperties();
  const { type = "text", required, minimum, maximum } = field;
  const value = part[field.key];
  const title = t(field.label || label(field.key));
  const shared = { label: title, hint: field.hint && t(field.hint), required };
  if (type === "conditions" || type === "steps")
    return html`<${Parts} title=${title} items=${value ?? []} onItems=${onValue} blank=${BLANK}
      add=${type === "steps" ? t("Add a step") : t("Add another")} least=${required ? 1 : 0}
      ordered=${type === "steps"}
      Part=${type === "steps" ? rule.Step : rule.Condition} props=${{ rule }} />`;
  if (type === "condition")
    return html`<${rule.Condition} value=${value} onValue=${onValue} rule=${rule} />`;
  if (type === "boolean")
    return html`<${Field} type="checkbox" label=${title} checked=${Boolean(value)}
      onValue=${onValue} />`;
  if (type === "duration")
    return html`<${Minutes} ...${shared} label=${t("{what} (minutes)", { what: title })}
      value=${value} onValue=${onValue} />`;
  if (type === "number") {
    const unit =
      LIMITS.includes(field.key) && part.any_device && properties.get(part.property)?.unit;
    const converts = unit === "°C" && fahrenheit();
    return html`<${Amount} key=${unit} ...${shared} min=${minimum} max=${maximum} value=${value}
      label=${unit ? `${title} (${converts ? "°F" : unit})` : title} onValue=${onValue}
      shown=${converts ? fromCelsius : undefined} stored=${converts ? toCelsius : undefined} />`;
  }
  if (type === "device")
    return html`<${DevicePicker} fits=${everyDevice} value=${value ?? ""}
      onValue=${(one) => onValue(one?.id)} />`;
  const text = known(value) ? String(value) : "";
  if (["text", "time", "value"].includes(type))
    return html`<${Field} ...${shared} type=${type === "time" && !/^sun/.test(text) ? type : undefined}
      maxlength="500" value=${text}
      onValue=${(now) => onValue(type === "value" ? typed(now) : now || undefined)} />`;
  const none = required ? t("Choose") : type === "area" ? t("Any room") : t("As usual");
  return html`<${Field} ...${shared} value=${text}
    options=${including([["", none], ...options(field, rule, properties, devices)], text)}
    onValue=${(now) => onValue(type === "trigger" ? Number(now) : now || undefined)} />`;
}

/** A plugin's fields are under `options`. */
export function Declared({ kind, value, onValue, rule }) {
  const part = value.plugin ? (value.options ?? {}) : value;
  const change = (key) => (now) => {
    const changed = { ...part, [key]: now };
    return onValue(value.plugin ? { ...value, options: changed } : changed);
  };
  const fields = (kind?.fields ?? []).filter(
    ({ key }) => !(value.channel && ["to", "urgency"].includes(key)),
  );
  return fields.map(
    (field) => html`<${Entry} key="${kind.name} ${field.key}" field=${field} part=${part}
      onValue=${change(field.key)} rule=${rule} />`,
  );
}

/** As entries of a menu. A list of steps that is needed starts with one. */
export const menuOf = (declared, own) =>
  declared
    .filter(({ name }) => !own.includes(name))
    .map(({ name, title, start, fields }) => {
      const lists = fields.filter(({ type, required }) => type === "steps" && required);
      return [
        name,
        t(title),
        { ...start, ...Object.fromEntries(lists.map(({ key }) => [key, [BLANK]])) },
      ];
    });

/** The declared kind of a part, unless the page has a form of its own for it. */
export const declaredKind = (declared, own, value) =>
  value.plugin
    ? (declared.find(({ name }) => name === value.plugin) ?? { name: value.plugin })
    : declared.find(({ name }) => !own.includes(name) && name in value);
