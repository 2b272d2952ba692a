// One card each of a rule's form: what sets it off, a condition, and an action.
import { Field, fahrenheit, html, t, useLoad, useState } from "../../kit/index.js";
import { known, label, sensed, valueWords } from "../../lib/words.js";
import { Change, settable, workable } from "../shared/change.js";
import {
  Amount,
  Days,
  DevicePicker,
  including,
  Minutes,
  useDevice,
  Value,
} from "../shared/fields.js";
import { Declared, declaredKind, menuOf } from "./declared.js";
import { Press } from "./press.js";

// The declared kinds for which the page has a form of its own.
const OWN_TRIGGERS = ["device", "press", "at"];
const OWN_CONDITIONS = ["device", "after"];
const OWN_ACTIONS = ["device", "scene"];
const SUN = ["sunrise", "sunset"];
const MAIN = ["on", "locked", "open", "occupancy", "temperature"];
const REACH = { name: "available", type: "boolean" }; // every device has it, though none lists it

const reported = (device) =>
  Object.values(device.properties).filter((one) => one.reported !== false && one.type !== "json");
const reports = (device) => reported(device).length > 0;

/** A menu of kinds. Each is `[name, words, what a new one starts as]`. */
function Kind({ title, kinds, kind, onValue }) {
  return html`<${Field} label=${title} value=${kind}
    options=${including(
      kinds.map(([name, words]) => [name, words]),
      kind,
    )}
    onValue=${(picked) => onValue(kinds.find(([name]) => name === picked)[2])} />`;
}

function testOf({ equals, above, below, compare }, anyChange) {
  if (compare) return "compare";
  if (typeof equals === "boolean") return String(equals);
  if (known(equals)) return "equals";
  if (known(above)) return known(below) ? "between" : "above";
  return known(below) ? "below" : anyChange ? "changes" : "equals";
}

function tests(device, { name, type }, trigger) {
  if (name === REACH.name) return [["false", t("Out of reach")]];
  const numbers = [
    ["above", t("Above")],
    ["below", t("Below")],
    ["between", t("Between")],
  ];
  const own =
    type === "boolean"
      ? [true, false].map((value) => [String(value), valueWords(device, name, value)])
      : [...(type === "number" ? numbers : []), ["equals", t("Exactly")]];
  own.push(["compare", t("Compared with another reading")]);
  return trigger ? [...own, ["changes", t("Anything new")]] : own;
}

/** Another device's reading: `{device, property, plus}`. */
function Source({ value, onValue, like }) {
  const device = useDevice(value.device);
  const alike = (one) => reported(one).filter(({ type }) => type === like.type);
  const first = (one) => (alike(one).find(({ name }) => name === like.name) ?? alike(one)[0])?.name;
  const scale = like.unit === "°C" && fahrenheit() ? 1.8 : 1;
  return html`
    <${DevicePicker} title=${t("Reading from")} fits=${reports} value=${value.device}
      onValue=${(one) => onValue({ ...value, device: one?.id ?? "", property: one && first(one) })} />
    ${
      device &&
      html`<${Field} label=${t("Its reading")} value=${value.property} required
        options=${including(
          alike(device).map(({ name }) => [name, label(name)]),
          value.property,
        )}
        onValue=${(property) => onValue({ ...value, property })} />`
    }
    ${
      like.type === "number" &&
      html`<${Amount} label=${t("Plus")} placeholder="0" value=${value.plus}
        shown=${(own) => own * scale} stored=${(typed) => Math.round((typed / scale) * 100) / 100}
        onValue=${(plus) => onValue({ ...value, plus })} />`
    }`;
}

function Comparison({ value = { device: "", test: "equals" }, onValue, like }) {
  const tests = [
    ["equals", t("The same")],
    ["above", t("Above")],
    ["below", t("Below")],
  ];
  return html`${
    like.type === "number" &&
    html`<${Field} label=${t("It is")} options=${tests} value=${value.test ?? "equals"}
      onValue=${(test) => onValue({ ...value, test })} />`
  }
    <${Source} value=${value} onValue=${onValue} like=${like} />`;
}

const Delay = ({
  value,
  onValue,
}) => html`<${Minutes} label=${t("Then wait (minutes)")} placeholder="0"
  value=${value.delay_seconds}
  onValue=${(delay_seconds) => onValue({ ...value, delay_seconds })} />`;

function Reading({ value, onValue, trigger }) {
  const device = useDevice(value.device);
  const propertyOf = (one, name) => (name === REACH.name ? REACH : one?.properties[name]);
  const property = propertyOf(device, value.property);
  // A limit that is not typed yet leaves no trace in the rule, so the choice is kept here.
  const [test, setTest] = useState(() => testOf(value, trigger));
  const start = (one, name, picked = tests(one, propertyOf(one, name), trigger)[0][0]) => {
    const { after, before, days } = value;
    setTest(picked);
    onValue({
      after,
      before,
      days,
      device: one.id,
      property: name,
      equals: { true: true, false: false }[picked],
    });
  };
  const pick = (one) => {
    if (!one) return onValue({ device: "" });
    const names = reported(one).map(({ name }) => name);
    if (names.includes(value.property)) return onValue({ ...value, device: one.id });
    start(
      one,
      [...(one.kind === "sensor" ? sensed(one) : []), ...MAIN, ...names].find((name) =>
        names.includes(name),
      ) ?? names[0],
    );
  };
  const words = { open: t("State"), locked: t("State"), available: t("Connection") };
  const offered = device && [
    ...reported(device),
    ...(trigger || property === REACH ? [REACH] : []),
  ];
  const key = `${value.device} ${value.property} ${test}`;
  const limit = (
    name,
    title,
  ) => html`<${Value} key="${key} ${name}" title=${title} required value=${value[name]}
    property=${{ ...property, minimum: undefined, maximum: undefined }}
    onValue=${(now) => onValue({ ...value, [name]: now })} />`;
  return html`
    <${DevicePicker} fits=${reports} value=${value.device} onValue=${pick} />
    ${
      device &&
      html`<div class="pair">
        <${Field} label=${t("What")} value=${value.property}
          onValue=${(name) => start(device, name)}
          required
          options=${offered.map(({ name }) => [name, words[name] ?? label(name)])} />
        ${
          property &&
          html`<${Field} label=${trigger ? t("Becomes") : t("Is")} value=${test}
              options=${including(tests(device, property, trigger), test, t("As it was saved"))}
              onValue=${(picked) => start(device, property.name, picked)} />
            ${
              test === "compare" &&
              html`<${Comparison} key=${key} value=${value.compare} like=${property}
                onValue=${(compare) => onValue({ ...value, compare })} />`
            }
            ${test === "equals" && limit("equals", t("Value"))}
            ${["above", "between"].includes(test) && limit("above", t("Above"))}
            ${["below", "between"].includes(test) && limit("below", t("Below"))}
            ${
              test !== "changes" &&
              !value.delay_seconds &&
              html`<${Minutes} key=${key} label=${trigger ? t("Stays so (minutes)") : t("For at least (minutes)")}
                  placeholder=${property === REACH ? "1" : "0"}
                value=${value.for_seconds}
                onValue=${(for_seconds) => onValue({ ...value, for_seconds })} />`
            }
            ${
              trigger &&
              property !== REACH &&
              !value.for_seconds &&
              html`<${Delay} key="${key} delay"
                value=${value} onValue=${onValue} />`
            }`
        }
      </div>`
    }
  `;
}

export function Trigger({ value, onValue, rule }) {
  const set = (name) => (now) => onValue({ ...value, [name]: now });
  const kinds = [
    ["device", t("A device changes"), { device: "" }],
    ["press", t("A button is pressed"), { device: "", press: "any" }],
    ["at", t("It is a time of day"), { at: "19:00" }],
    ["sunset", t("The sun sets"), { at: "sunset" }],
    ["sunrise", t("The sun rises"), { at: "sunrise" }],
    ...menuOf(rule.parts.triggers, OWN_TRIGGERS),
  ];
  const declared = declaredKind(rule.parts.triggers, OWN_TRIGGERS, value);
  const own = SUN.includes(value.at)
    ? value.at
    : ["press", "at", "device"].find((name) => name in value);
  const kind = declared?.name ?? own;
  return html`
    <${Kind} title=${t("What sets it off")} kinds=${kinds} kind=${kind} onValue=${onValue} />
    ${kind === "device" && html`<${Reading} value=${value} onValue=${onValue} trigger />`}
    ${
      kind === "press" &&
      html`<${Press} value=${value} onValue=${onValue} />
        <${Delay} key=${value.device} value=${value} onValue=${onValue} />`
    }
    ${
      kind === "at" &&
      html`<${Field} type="time" step="any" label=${t("Time")} value=${value.at}
        onValue=${set("at")} required />`
    }
    ${
      SUN.includes(kind) &&
      html`<${Amount} key=${kind} label=${t("Minutes later")}
          hint=${t("A minus sign makes it earlier.")} placeholder="0"
        step="1" min="-720" max="720" value=${value.offset_minutes}
        onValue=${set("offset_minutes")} />`
    }
    ${
      !declared &&
      "at" in value &&
      html`<${Days} value=${value.days} onValue=${set("days")} />
        <${Edge} title=${t("Change back at")} open=${t("Never")} value=${value.until}
          onValue=${set("until")} />`
    }
    <${Declared} kind=${declared} value=${value} onValue=${onValue} rule=${rule} />
  `;
}

/** One end of a window of time. */
function Edge({ title, open, value, onValue }) {
  const kind = !known(value) ? "" : SUN.includes(value) ? value : "time";
  const options = [
    ["", open],
    ["time", t("A time")],
    ["sunset", t("Sunset")],
    ["sunrise", t("Sunrise")],
  ];
  return html`<div class="pair">
    <${Field} label=${title} options=${options} value=${kind}
      onValue=${(picked) => onValue(picked === "time" ? "22:00" : picked || undefined)} />
    ${
      kind === "time" &&
      html`<${Field} type="time" step="any" label=${t("Time")} value=${value}
        onValue=${onValue} required />`
    }
  </div>`;
}

export function Condition({ value, onValue, rule }) {
  const set = (name) => (now) => onValue({ ...value, [name]: now });
  const kinds = [
    ["time", t("The time or the day"), { after: "sunset" }],
    ["device", t("A device"), { device: "" }],
    ...menuOf(rule.parts.conditions, OWN_CONDITIONS),
  ];
  const declared = declaredKind(rule.parts.conditions, OWN_CONDITIONS, value);
  const kind = declared?.name ?? ("device" in value ? "device" : "time");
  return html`
    <${Kind} title=${t("Depends on")} kinds=${kinds} kind=${kind} onValue=${onValue} />
    <${Declared} kind=${declared} value=${value} onValue=${onValue} rule=${rule} />
    ${"device" in value && html`<${Reading} value=${value} onValue=${onValue} />`}
    ${
      (kind === "time" || value.after || value.before || value.days?.length > 0) &&
      html`<${Edge} title=${t("From")} open=${t("Midnight")} value=${value.after}
          onValue=${set("after")} />
        <${Edge} title=${t("Until")} open=${value.after === "sunset" ? t("Morning") : t("Midnight")}
          value=${value.before}
          onValue=${set("before")} />
        <${Days} value=${value.days} onValue=${set("days")} />`
    }
  `;
}

function ScenePicker({ value, onValue }) {
  const { data, error } = useLoad("/scenes", ["scenes_changed"]);
  const options = (data?.scenes ?? []).map(({ name }) => [name, name]);
  return html`<${Field} label=${t("Scene")} value=${value} onValue=${onValue} required
    error=${error?.message}
    options=${including([["", t("Choose a scene")], ...options], value)}
    hint=${data && !options.length && t("There are no scenes yet. Make one under Scenes.")} />`;
}

function SetFrom({ value, onValue }) {
  const device = useDevice(value.device);
  const [name] = Object.keys(value.set_from);
  const start = (one, own) =>
    onValue({ device: one?.id ?? "", set_from: own ? { [own]: { device: "" } } : {} });
  const level = (one) =>
    (settable(one).find(({ type }) => type === "number") ?? settable(one)[0]).name;
  return html`
    <${DevicePicker} fits=${workable} value=${value.device}
      onValue=${(one) => start(one, one && level(one))} />
    ${
      device?.properties[name] &&
      html`<${Field} label=${t("What")} value=${name} onValue=${(own) => start(device, own)}
          options=${settable(device).map((one) => [one.name, label(one.name)])} />
        <${Source} key="${device.id} ${name}" value=${value.set_from[name]}
          like=${device.properties[name]}
          onValue=${(now) => onValue({ ...value, set_from: { ...value.set_from, [name]: now } })} />`
    }`;
}

export function Step({ value, onValue, rule }) {
  const kinds = [
    ["device", t("Change a device"), { device: "" }],
    ["set_from", t("Set a device to another's reading"), { device: "", set_from: {} }],
    ["scene", t("Start a scene"), { scene: "" }],
    ...menuOf(rule.parts.actions, OWN_ACTIONS),
  ];
  const declared = declaredKind(rule.parts.actions, OWN_ACTIONS, value);
  const kind = declared?.name ?? ["set_from", "scene", "device"].find((name) => name in value);
  return html`
    <${Kind} title=${t("Action")} kinds=${kinds} kind=${kind} onValue=${onValue} />
    ${kind === "device" && html`<${Change} value=${value} onValue=${onValue} inRule />`}
    ${kind === "set_from" && html`<${SetFrom} value=${value} onValue=${onValue} />`}
    ${
      kind === "scene" &&
      html`<${ScenePicker} value=${value.scene} onValue=${(scene) => onValue({ scene })} />`
    }
    <${Declared} kind=${declared} value=${value} onValue=${onValue} rule=${rule} />
  `;
}
