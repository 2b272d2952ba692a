// Ready-made rules. Each asks for its devices, and then opens in the form.
// biome-ignore-all lint/suspicious/noThenProperty: a rule's `then` is a list, never a function
import { Button, Form, html, List, Row, Section, t, useState, useStore } from "../../kit/index.js";
import { DevicePicker } from "../shared/fields.js";

const reports = (name) => (device) => name in device.properties;
const sets = (name) => (device) => device.properties[name]?.settable;
const isLight = (device) => device.kind === "light";
const isSwitched = (device) => sets("on")(device) && ["light", "switch"].includes(device.kind);
const isContact = (device) => device.kind === "sensor" && reports("open")(device);
const isRemote = (device) => device.gestures?.length > 0;
const heats = (device) => ["climate", "switch"].includes(device.kind) && sets("on")(device);
const dims = (device) => isLight(device) && sets("brightness")(device);
const is = (device, property, equals = true) => ({ device: device.id, property, equals });
const change = (device, set) => ({ device: device.id, set });

/** What each of a remote's gestures does, going by its buttons' names. */
function dimmer(remote, light) {
  const by = (brightness) => ({ device: light.id, adjust: { brightness } });
  const ramp = (step) => ({ repeat: 10, then: [by(step), { wait_seconds: 0.4 }] });
  const has = (gesture, button) =>
    remote.gestures.some((one) => one.gesture === gesture && one.button === button);
  const rocker = !has("press", "up");
  /** @type {any[][]} */
  const wanted = [
    ["press", "on", change(light, { on: true })],
    ["press", "off", change(light, { on: false })],
    ["press", "", { device: light.id, toggle: true }],
    ["press", "up", by(20)],
    ["press", "down", by(-20)],
    ["turn", "right", by(10)],
    ["turn", "left", by(-10)],
    ["hold", "up", ramp(10)],
    ["hold", "down", ramp(-10)],
    ...(rocker
      ? [
          ["hold", "on", ramp(10)],
          ["hold", "off", ramp(-10)],
        ]
      : []),
  ].filter(([gesture, button]) => has(gesture, button));
  const releases = remote.gestures.some(({ gesture }) => gesture === "release");
  if (releases && wanted.some(([gesture]) => gesture === "hold"))
    wanted.push(["release", "any", { stop: true }]);
  if (!wanted.length) wanted.push(["any", "", { device: light.id, toggle: true }]);
  const [when, ...or_when] = wanted.map(([gesture, button]) => ({
    device: remote.id,
    press: gesture === "press" ? "single" : gesture,
    button,
  }));
  const then = wanted.map(([, , step], index) => ({ if: [{ trigger: index + 1 }], then: [step] }));
  return { when, or_when, then };
}

/** Each is `[name, what it does, [[label, which devices fit]], the rule for those devices]`. */
const readyMade = () => [
  [
    t("Motion light"),
    t("On with motion, and off two minutes after the last"),
    [
      [t("Sensor"), reports("occupancy")],
      [t("Light"), isSwitched],
    ],
    (sensor, light) => ({
      when: is(sensor, "occupancy"),
      then: [change(light, { on: true })],
      put_back: true,
      put_back_after_seconds: 120,
    }),
  ],
  [
    t("Dimmer remote"),
    t("On, off, brighter and dimmer from one remote"),
    [
      [t("Remote"), isRemote],
      [t("Light"), dims],
    ],
    dimmer,
  ],
  [
    t("Appliance finished"),
    t("A message when the washer or the dishwasher is done"),
    [[t("Its plug"), reports("running")]],
    (plug) => ({
      when: is(plug, "running", false),
      then: [{ message: t("{device} has finished.", { device: "{device}" }) }],
    }),
  ],
  [
    t("Window and heating"),
    t("No heating while a window is open"),
    [
      [t("Window"), isContact],
      [t("Heating"), heats],
    ],
    (window, heating) => ({
      when: { ...is(window, "open"), for_seconds: 30 },
      then: [change(heating, { on: false })],
      put_back: true,
    }),
  ],
  [
    t("Low battery"),
    t("A message for any battery, also of a device that you add later"),
    [],
    () => ({
      when: { any_device: true, property: "battery", below: 15 },
      then: [
        {
          message: t("The battery of {device} is at {value}.", {
            device: "{device}",
            value: "{value}",
          }),
        },
      ],
    }),
  ],
  [
    t("Wake-up light"),
    t("Grows brighter for twenty minutes before an alarm rings"),
    [[t("Light"), dims]],
    (light) => ({
      when: { alarm: true, offset_minutes: -20, area: light.area ?? undefined },
      then: [
        change(light, { on: true, brightness: 1 }),
        change(light, { brightness: 100, transition: 1200 }),
      ],
    }),
  ],
  [
    t("Warmer light in the evening"),
    t("A warm white from sunset, whenever the light is on"),
    [[t("Light"), sets("color_temp")]],
    (light) => ({
      when: { at: "sunset", offset_minutes: 1 },
      or_when: [is(light, "on")],
      only_if: [{ dark: true }, is(light, "on")],
      then: [change(light, { color_temp: 2400 })],
    }),
  ],
  [
    t("Holiday lights"),
    t("From sunset until 23:00, between two dates"),
    [[t("Light"), isSwitched]],
    (light) => ({
      when: { at: "sunset", until: "23:00" },
      only_if: [{ from_date: "12-01", to_date: "01-06" }],
      then: [change(light, { on: true })],
    }),
  ],
];

function Devices({ ready: [name, about, needs, make], onRule, onBack }) {
  const [picked, setPicked] = useState([]);
  const picker = ([title, fits], index) => html`<${DevicePicker} title=${title} fits=${fits}
    value=${picked[index]?.id ?? ""}
    onValue=${(one) => setPicked(needs.map((_, other) => (other === index ? one : picked[other])))} />`;
  return html`<${Section} title=${name} note=${about}>
    <${Form} label=${t("Continue")} submit=${() => onRule({ name, ...make(...picked) })}>
      ${needs.map(picker)}
    <//>
    <${Button} kind="plain" onClick=${onBack}>${t("Choose another")}<//>
  <//>`;
}

export function ReadyMade({ onRule }) {
  const [ready, setReady] = useState();
  if (!useStore((state) => state.devices)) return null;
  if (ready) return html`<${Devices} ready=${ready} onRule=${onRule} onBack=${() => setReady()} />`;
  const row = (one) => html`<${Row} title=${one[0]} detail=${one[1]}
    onClick=${() => (one[2].length ? setReady(one) : onRule({ name: one[0], ...one[3]() }))} />`;
  return html`<${List} label=${t("Ready-made rules")}>${readyMade().map(row)}<//>`;
}
