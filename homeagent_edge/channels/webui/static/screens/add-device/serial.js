import {
  Button,
  Empty,
  Field,
  Form,
  html,
  List,
  Loaded,
  Page,
  plural,
  Row,
  Section,
  t,
  useLoad,
  useState,
} from "../../kit/index.js";
import { label } from "../../lib/words.js";
import { including, Parts } from "../shared/fields.js";
import { Preview } from "./preview.js";
import { ChangeDevice, DEGREES, DeviceForm, fieldsOf, More } from "./shared.js";

const SPEEDS = [1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200];
const FLAGS = ["on", "open", "locked", "occupancy"];
const HOUSEHOLD = [
  "temperature",
  "humidity",
  "battery",
  "brightness",
  "speed",
  "position",
  ...FLAGS,
];
const USUAL = {
  temp: "temperature",
  t: "temperature",
  hum: "humidity",
  rh: "humidity",
  relay: "on",
  motion: "occupancy",
};

const portName = (port) =>
  port
    .split("/")
    .pop()
    .replace(/^usb-|-if\d+(-port\d+)?$/g, "")
    .replaceAll("_", " ");
const wordOf = (text) =>
  text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "_")
    .replace(/^[^a-z]+/, "")
    .slice(0, 40);

/** A first guess at what a value on the wire is. */
function guess(key, value) {
  const word = wordOf(key.split(".").pop());
  const name = Object.hasOwn(USUAL, word) ? USUAL[word] : word;
  const unit = String(value).match(/^[-+]?[\d.,]+ ?([^\d\s.,]+)$/)?.[1];
  if (name === "temperature" && /^°?F$/i.test(unit ?? "")) return { name, key, unit: "°F" };
  if (HOUSEHOLD.includes(name)) return { name, key };
  const flag = /^(true|false|on|off|high|low|yes|no)$/i.test(value);
  return {
    name,
    key,
    unit,
    type: flag ? "boolean" : Number.isNaN(parseFloat(value)) ? "text" : "number",
  };
}

function Property({ value, onValue }) {
  const { text, amount, menu, flag } = fieldsOf(value, onValue);
  const [own, setOwn] = useState(!HOUSEHOLD.includes(value.name));
  const words = { on: t("On or off"), open: t("Open or closed"), locked: t("Locked or unlocked") };
  const choose = (name) => {
    setOwn(!name);
    return onValue({ ...value, name, type: undefined, unit: undefined, choices: undefined });
  };
  return html`
    <div class="pair">
      <${Field} label=${t("It is")} value=${own ? "" : value.name} onValue=${choose}
        options=${[
          ...HOUSEHOLD.map((name) => [name, words[name] ?? label(name)]),
          ["", t("Other")],
        ]} />
      ${text("key", t("The board calls it"), { placeholder: value.name })}
      ${!own && value.name === "temperature" && menu("unit", t("Unit"), DEGREES)}
      ${
        own && [
          text("name", t("Call it"), {
            required: true,
            pattern: "[A-Za-z][\\w ]{0,39}",
            title: t("Plain letters, digits and spaces"),
          }),
          value.choices
            ? null
            : menu("type", t("It holds"), [
                ["number", t("A number")],
                ["boolean", t("Yes or no")],
                ["text", t("Text")],
              ]),
          (value.type ?? "number") === "number" && text("unit", t("Unit")),
        ]
      }
    </div>
    <${More} title=${t("Setting it, and more")}>
      ${text("command", t("Line that sets it"), {
        placeholder: "RELAY {value}",
        hint: t("Leave it empty for a reading."),
      })}
      ${
        FLAGS.includes(value.name) || value.type === "boolean"
          ? html`<div class="pair">${text("true", t("Word for yes"), { placeholder: "1" })}
            ${text("false", t("Word for no"), { placeholder: "0" })}</div>`
          : amount("scale", t("Multiply what the board sends by"), { placeholder: "1" })
      }
      ${
        value.command &&
        flag("reported", t("The board reports it"), { checked: value.reported !== false })
      }
    <//>
  `;
}

/** The value that marks this device's lines, where several share a port. */
function Match({ config, onConfig }) {
  const [[first = ["", ""], ...others], setPairs] = useState(Object.entries(config.match ?? {}));
  const set = (pair) => {
    setPairs([pair, ...others]);
    onConfig({
      ...config,
      match: Object.fromEntries([pair, ...others].filter(([key, value]) => key && value !== "")),
    });
  };
  return html`<div class="pair">
    <${Field} label=${t("Only lines where")} placeholder="node" value=${first[0]}
      onValue=${(key) => set([key, first[1]])} required=${first[1] !== ""} />
    <${Field} label=${t("Equals")} placeholder="7" value=${first[1]}
      onValue=${(value) => set([first[0], value])} required=${Boolean(first[0])} />
  </div>`;
}

function Wiring({ config, onConfig, id }) {
  const { text, amount, menu } = fieldsOf(config, onConfig);
  const ports = useLoad("/drivers/serial/ports").data?.ports ?? [];
  // A list while it is edited, since names are blank or alike on the way.
  const [items, setItems] = useState(() =>
    Object.entries(config.properties ?? {}).map(([name, field]) => ({ name, ...field })),
  );
  const onItems = (now) => {
    setItems(now);
    onConfig({
      ...config,
      properties: Object.fromEntries(now.map(({ name, ...field }) => [wordOf(name ?? ""), field])),
    });
  };
  const names = items.map(({ name }) => wordOf(name ?? ""));
  const twice = names.find((name, index) => name && names.indexOf(name) < index);
  const clash = twice
    ? t("Two of these are both {name}. Change or remove one.", { name: label(twice) })
    : "";
  const offer = (values) => {
    const unused = [...values].filter(
      ([key]) => !items.some((item) => (item.key ?? item.name) === key),
    );
    return (
      unused.length > 0 &&
      html`<div class="buttons">
        ${unused.map(
          ([key, value]) => html`<${Button} key=${key} icon="plus"
              onClick=${() => onItems([...items, guess(key, value)])}>
            ${t("Use {key}", { key })}
          <//>`,
        )}
      </div>`
    );
  };
  const kinds = [
    ["sensor", t("A sensor")],
    ["switch", t("A switch")],
    ["light", t("A light")],
    ["fan", t("A fan")],
  ].concat([
    ["cover", t("A blind or a door")],
    ["lock", t("A lock")],
    ["valve", t("A water valve")],
    ["siren", t("A siren")],
    ["button", t("A button")],
  ]);
  return html`
    ${
      id &&
      html`${text("port", t("Port"), { list: "serial-ports", required: true })}
        <datalist id="serial-ports">
          ${ports.map(({ port }) => html`<option value=${port}>${portName(port)}</option>`)}
        </datalist>`
    }
    <div class="pair">
      ${menu("kind", t("Kind"), kinds)}
      <${Field} label=${t("Speed (baud)")} value=${config.baud} options=${including(
        SPEEDS.map((baud) => [baud, baud]),
        config.baud,
      )}
        onValue=${(baud) => onConfig({ ...config, baud: Number(baud) })} />
    </div>
    <${Preview} port=${config.port} baud=${config.baud} framing=${config.framing} atOnce=${!id}>
      ${offer}<//>
    <${Parts} title=${t("Readings and controls")} add=${t("Add one by hand")} Part=${Property}
      blank=${{ name: "temperature" }}
      items=${items} onItems=${onItems} />
    ${
      clash &&
      html`<p class="error pin-field" role="alert">${clash}
        <span class="pin-check" aria-hidden="true"><input
          ref=${(input) => input?.setCustomValidity(clash)} tabindex="-1" inputmode="none" /></span>
      </p>`
    }
    <${More}>
      ${text("pattern", t("Shape of a line"), {
        placeholder: "T: {temperature} C",
        hint: t("Only if the hub finds no values in the lines by itself."),
      })}
      <${Match} config=${config} onConfig=${onConfig} />
      ${
        config.kind === "button" &&
        text("action_key", t("The board calls a press"), { placeholder: "action" })
      }
      <div class="pair">
        ${text("poll", t("Line that asks for a reading"))}
        ${amount("poll_seconds", t("Every (seconds)"), { placeholder: "30" })}
        ${text("reply", t("Line that means done"), { placeholder: "OK" })}
        ${text("error", t("Line that means refused"), { placeholder: "ERR {}" })}
        ${menu("line_ending", t("Line ending"), [
          ["\n", "LF"],
          ["\r\n", "CR LF"],
          ["\r", "CR"],
        ])}
        ${menu(
          "framing",
          t("Framing"),
          ["8N1", "8E1", "8O1", "8N2", "7E1", "7O1"].map((one) => [one, one]),
        )}
        ${amount("timeout_seconds", t("Seconds to wait for an answer"), { placeholder: "1" })}
        ${amount("silence_seconds", t("Seconds of silence that mean it is gone"), {
          placeholder: t("Never"),
        })}
      </div>
    <//>
  `;
}

function NewSerial() {
  const ports = useLoad("/drivers/serial/ports");
  const [start, choose] = useState(null);
  const again = html`<${Button} icon="refresh" onClick=${ports.reload}>${t("Look again")}<//>`;
  const row = ({
    port,
    terminal,
    devices,
    baud,
    problem,
  }) => html`<${Row} key=${port} icon="plug" title=${portName(port)}
    tone=${problem ? "waiting" : undefined} onClick=${() => choose({ port, baud: baud ?? 9600 })}
    detail=${
      problem ??
      (devices.length
        ? plural(devices.length, "{n} device uses it already", "{n} devices use it already")
        : terminal)
    } />`;
  const draw = (data) =>
    data.ports.length
      ? html`<${Section} title=${t("Which port?")}
        note=${t(
          "Do not choose a Zigbee stick: listening in would disturb it. A board may restart when its port is opened.",
        )}>
        <${List}>${data.ports.map(row)}<//>
      <//>${again}`
      : html`<${Empty} icon="plug" title=${t("Nothing is plugged in")} action=${again}>
        ${t("Plug the board into one of the hub's USB ports, with a cable that carries data.")}
      <//>`;
  return html`<${Page} title=${t("USB or serial")} parent=${["add-device"]}>
    ${
      start
        ? html`<${List}><${Row} icon="plug" title=${portName(start.port)} value=${t("Change")}
          onClick=${() => choose(null)} /><//>
          <${DeviceForm} driver="serial" start=${start} Wiring=${Wiring} />`
        : html`<${Loaded} from=${ports}>${draw}<//>
          <${More} title=${t("Type a port")}>
            <${Form} label=${t("Continue")}
              submit=${({ port }) => choose({ port: port.trim(), baud: 9600 })}>
              <${Field} label=${t("Path of the port")} name="port" placeholder="/dev/serial0"
                autocapitalize="off" autocomplete="off" required />
            <//>
          <//>`
    }
  <//>`;
}

export const Serial = ({ path: [id] }) =>
  id ? html`<${ChangeDevice} driver="serial" id=${id} Wiring=${Wiring} />` : html`<${NewSerial} />`;
