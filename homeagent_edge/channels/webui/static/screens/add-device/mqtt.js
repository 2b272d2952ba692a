import {
  api,
  Button,
  capital,
  deviceIcon,
  Field,
  html,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  Section,
  t,
  toast,
  useLoad,
  useState,
  useStore,
} from "../../kit/index.js";
import { label } from "../../lib/words.js";
import { including, Parts } from "../shared/fields.js";
import { BrokerSheet, NeedsBroker } from "./broker.js";
import { ChangeDevice, confirmRemoval, DEGREES, DeviceForm, fieldsOf, More } from "./shared.js";

const DRIVER = "mqtt_discovery";
const UNITS = { temperature: "°C", humidity: "%", power: "W", illuminance: "lx", battery: "%" };
const FIELD = /^\{\{ value_json((?:\.\w+|\['[^'.]+'\]|\[\d+\])+) \}\}$/;

/** By platform: its name, whether it takes commands, and its words on the wire as `[key, label, default]`. */
function platforms() {
  const onOff = [
    ["payload_on", t("Word for on"), "ON"],
    ["payload_off", t("Word for off"), "OFF"],
  ];
  const travel = [
    ["payload_open", t("Word to open"), "OPEN"],
    ["payload_close", t("Word to close"), "CLOSE"],
    ["state_open", t("Reports open as"), "open"],
    ["state_closed", t("Reports closed as"), "closed"],
  ];
  return {
    switch: [t("A switch"), true, onOff],
    light: [t("A light"), true, onOff],
    fan: [t("A fan"), true, onOff],
    cover: [t("A blind or a door"), true, travel],
    lock: [
      t("A lock"),
      true,
      [
        ["payload_lock", t("Word to lock"), "LOCK"],
        ["payload_unlock", t("Word to unlock"), "UNLOCK"],
        ["state_locked", t("Reports locked as"), "LOCKED"],
        ["state_unlocked", t("Reports unlocked as"), "UNLOCKED"],
      ],
    ],
    valve: [t("A water valve"), true, travel],
    siren: [t("A siren"), true, onOff],
    humidifier: [t("A humidifier"), true, onOff],
    vacuum: [
      t("A robot vacuum"),
      true,
      [
        ["payload_start", t("Word to start"), "start"],
        ["payload_return_to_base", t("Word to go home"), "return_to_base"],
      ],
    ],
    sensor: [t("A measurement"), false, []],
    binary_sensor: [t("A door, motion or leak sensor"), false, onOff],
  };
}

/** The hub names an option by its key, and a part by its number. */
function explain(message, { entities }) {
  const [, part, key, fault] = message.match(/^Entity (\d+): (\S+) (.*)/s) ?? [];
  if (!part) return message;
  const field = {
    command_topic: t("Topic for commands"),
    state_topic: t("Topic that it reports on"),
    availability_topic: t("Topic that says online or offline"),
    value_template: t("Field in the report"),
    state_value_template: t("Field in the report"),
  }[key];
  const text = `${field ? `“${field}”` : capital(key)} ${fault.replace(/\.$/, "")}.`;
  return entities.length > 1 ? t("In part {part}: {text}", { part, text }) : text;
}

/** `DS18B20-1.Temperature` and `rain[0]` as templates. What is one already stays as it is. */
function templateOf(field) {
  if (!field || /[{'\\]/.test(field)) return field || undefined;
  const step = (part) => {
    const [, name, index] = part.trim().match(/^(.*?)((?:\[\d+\])*)$/);
    return (/^[a-z_]\w*$/i.test(name) ? `.${name}` : name && `['${name}']`) + index;
  };
  return `{{ value_json${field.split(".").map(step).join("")} }}`;
}

const fieldOf = (template) =>
  template
    .match(FIELD)?.[1]
    .replace(/\['(.*?)'\]/g, ".$1")
    .replace(/^\./, "") ?? template;

/** One field of a JSON message is asked for by name. Any other template is shown as it is. */
function Pick({ name, value, onValue }) {
  const [typed, type] = useState(() => fieldOf(value[name] ?? ""));
  const set = (text) => {
    type(text);
    return onValue({ ...value, [name]: templateOf(text.trim()) });
  };
  return html`<${Field} label=${t("Field in the report")} value=${typed} onValue=${set}
    placeholder=${t("The whole report")} autocapitalize="off"
    hint=${t("If it reports several values at once, name the one to read.")} />`;
}

function Entity({ value, onValue }) {
  const { text, menu } = fieldsOf(value, onValue);
  const all = platforms();
  const { platform } = value;
  const [, commanded, words] = all[platform] ?? [platform, "command_topic" in value, []];
  const change = (now) =>
    onValue({
      platform: now,
      state_topic: value.state_topic,
      ...(now === "siren" && { command_template: "{{ value }}" }),
      ...(now === "binary_sensor" && { device_class: "door" }),
    });
  const measures = (now) =>
    onValue({ ...value, device_class: now || undefined, unit_of_measurement: UNITS[now] });
  const senses = [
    ["door", t("A door")],
    ["window", t("A window")],
    ["motion", t("Motion")],
    ["moisture", t("A leak")],
    ["smoke", t("Smoke")],
  ];
  const topic = { pattern: "[^+#]*", title: t("One topic, without + or #") };
  const template =
    ["light", "fan", "siren", "humidifier"].includes(platform) && !("value_template" in value)
      ? "state_value_template"
      : "value_template";
  return html`
    <${Field} label=${t("It is")} value=${platform} onValue=${change}
      options=${including(
        Object.entries(all).map(([name, [title]]) => [name, title]),
        platform,
        label(platform),
      )} />
    ${
      platform === "sensor" &&
      html`<div class="pair">
        <${Field} label=${t("It measures")} value=${value.device_class ?? ""} onValue=${measures}
          options=${including(
            [["", t("Other")], ...Object.keys(UNITS).map((name) => [name, label(name)])],
            value.device_class,
          )} />
        ${
          value.device_class === "temperature"
            ? menu("unit_of_measurement", t("Unit"), DEGREES)
            : text("unit_of_measurement", t("Unit"))
        }
        ${!value.device_class && text("name", t("Call it"))}
      </div>`
    }
    ${platform === "binary_sensor" && menu("device_class", t("It senses"), senses)}
    ${
      commanded &&
      text("command_topic", t("Topic for commands"), {
        ...topic,
        placeholder: t("Such as pond/relay/set"),
        required: !value.cmd_t,
      })
    }
    ${text("state_topic", t("Topic that it reports on"), {
      placeholder: t("Such as pond/status"),
      required: !commanded && !value.stat_t,
      hint: commanded && t("Without one, the hub cannot tell whether a command worked."),
    })}
    <${More}>
      <${Pick} key=${platform} name=${template} value=${value} onValue=${onValue} />
      <div class="pair">
        ${words.map(([key, title, usual]) => text(key, title, { placeholder: usual }))}</div>
      ${text("availability_topic", t("Topic that says online or offline"))}
    <//>
  `;
}

const Wiring = ({ config, onConfig }) =>
  html`<${Parts} title=${t("What it does")} add=${t("Add a reading")} Part=${Entity}
    blank=${{ platform: "sensor" }} least=${1}
    items=${config.entities} onItems=${(entities) => onConfig({ ...config, entities })} />`;

/** One row for each reason, since most devices announce their firmware. */
function Unsupported({ items }) {
  const row = (platform) => {
    const alike = items.filter((one) => one.platform === platform);
    const names = alike.slice(0, 5).map((one) => one.name);
    if (alike.length > 5) names.push(t("{n} more", { n: alike.length - 5 }));
    return html`<${Row} key=${platform} icon="info" tone="pending" title=${names.join(", ")}
      detail=${`${label(platform)}: ${alike[0].reason}`} />`;
  };
  return html`<${Section} title=${t("Not supported")}>
    <${List} label=${t("Not supported")}>
      ${[...new Set(items.map((one) => one.platform))].map(row)}
    <//>
  <//>`;
}

function Announced() {
  const overview = useLoad(`/drivers/${DRIVER}`, ["devices_changed"]);
  const devices = useStore((state) => state.devices);
  const appliance = useStore((state) => state.status.appliance?.available);
  const [changing, change] = useState(false);
  const row = ({ address, entries }) => {
    const own = entries.map((id) => devices?.get(id)).filter(Boolean);
    const leftOut = overview.data.unsupported.find((one) => one.address === address);
    const name = own.map((one) => one.name).join(", ") || leftOut?.name || address;
    const remove = async () => {
      if (
        !(await confirmRemoval(
          name,
          own.map(({ id }) => id),
          t("It comes back if it announces itself again."),
        ))
      )
        return;
      await api("DELETE", `/drivers/${DRIVER}/announced/${encodeURIComponent(address)}`);
      toast(t("{name} is removed.", { name }));
      await overview.reload();
    };
    return html`<${Row} key=${address} icon=${own[0] ? deviceIcon(own[0]) : "unconfirmed"}
      title=${name} detail=${own[0]?.area}
      to=${own[0] && ["home", own[0].id]}>
      <${Button} kind="plain" icon="trash" label=${t("Remove {item}", { item: name })}
        onClick=${remove} />
    <//>`;
  };
  const draw = ({ announced, problems, unsupported }) => html`
    <${Section} title=${t("Found by themselves")}
      note=${t("Point an ESPHome or Tasmota device at the same broker, and it appears here.")}>
      <${List} label=${t("Found by themselves")}>
        ${
          announced.length
            ? announced.map(row)
            : html`<${Row} icon="search" tone="pending"
              title=${t("None so far")} />`
        }
      <//>
    <//>
    ${unsupported.length > 0 && html`<${Unsupported} items=${unsupported} />`}
    ${Object.entries(problems)
      .slice(0, 10)
      .map(
        ([what, why]) =>
          html`<${Notice}><strong>${what}</strong><br />${capital([why].flat().join("; "))}<//>`,
      )}
    <${List}>
      <${Row} icon="edit" title=${t("Describe a device by hand")}
        detail=${t("For one that does not announce itself")} to=${["add-device", "mqtt", "new"]} />
      ${
        appliance &&
        html`<${Row} icon="key" title=${t("Passwords for devices")}
          to=${["appliance", "logins"]} />`
      }
      <${Row} icon="settings" title=${t("MQTT broker")} value=${t("Connected")}
        onClick=${() => change(true)} />
    <//>
  `;
  return html`<${Loaded} from=${overview}>${draw}<//>
    ${changing && html`<${BrokerSheet} onClose=${() => change(false)} />`}`;
}

export function Mqtt({ path: [id] }) {
  if (!id)
    return html`<${Page} title=${t("Wi-Fi, through MQTT")} parent=${["add-device"]}><${NeedsBroker}>
      <${Announced} /><//><//>`;
  if (id !== "new")
    return html`<${ChangeDevice} driver=${DRIVER} id=${id} Wiring=${Wiring} explain=${explain} />`;
  return html`<${Page} title=${t("Describe a device")} parent=${["add-device", "mqtt"]}>
    <${DeviceForm} driver=${DRIVER} start=${{ entities: [{ platform: "switch" }] }} Wiring=${Wiring}
      explain=${explain} />
  <//>`;
}
