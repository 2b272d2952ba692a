import {
  api,
  Button,
  capital,
  confirm,
  Empty,
  Field,
  Form,
  html,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  replace,
  Segments,
  Sheet,
  t,
  toast,
  useLoad,
  usePoll,
  useState,
  useStore,
} from "../../kit/index.js";
import { Copyable, path } from "../shared/parts.js";

const HELPER_MS = 130_000;
const POLL_MS = 4000;
const WITH_CAPITALS = ["tasmota", "shelly", "zwave", "openmqttgateway"];

const change = (method, route, body) => api(method, `/appliance${route}`, body, HELPER_MS);

const kinds = () => ({
  device: [
    t("ESPHome or another device"),
    t("Reaches only the topics that start with its name, and may announce itself"),
    t("The name that the device uses in its topics."),
  ],
  tasmota: [
    "Tasmota",
    t("Reaches only its own topics, and may announce itself"),
    t("Its MQTT Topic, as on its Information page, such as tasmota_A1B2C3."),
  ],
  shelly: [
    "Shelly",
    t("Reaches only its own topics"),
    t("Its MQTT prefix, such as shellyplus1-a8032ab12345."),
  ],
  zwave: [
    "Z-Wave JS UI",
    t("Reaches only its own topics, and may announce its devices"),
    t("The prefix in its MQTT settings, which is zwave unless you changed it."),
  ],
  openmqttgateway: [
    "OpenMQTTGateway",
    t("Reaches only its own topics, and may announce its devices"),
    t("The gateway's name. Leave its base topic as home/."),
  ],
  satellite: [
    t("A voice satellite"),
    t("Reaches only the voice topics of the site with its name"),
    t("The satellite's site."),
  ],
  full: [
    t("A program that you trust"),
    t("Reaches every topic, so it can control every device, locks included"),
    t("Any name."),
  ],
});

function NewLogin({ reload, onClose }) {
  const [kind, setKind] = useState("device");
  const [made, setMade] = useState();
  const spelt = (name) => (WITH_CAPITALS.includes(kind) ? name : name.toLowerCase());
  const make = ({ name, mac }) =>
    change("POST", "/logins", { name: spelt(name.trim()), kind, mac })
      .then(setMade)
      .then(reload);
  return html`<${Sheet} title=${t("New login")} onClose=${onClose}>
    ${
      made
        ? html`<${Notice}>${t("Copy the password now. It is not shown again.")}<//>
          <${List}>
            <${Row} title=${t("Broker")} value=${`${location.hostname}:1883`} />
            <${Row} title=${t("User")} value=${made.name} />
          <//>
          <${Copyable} text=${made.password} />
          <${Button} kind="primary" onClick=${onClose}>${t("Done")}<//>`
        : html`<${Form} submit=${make} label=${t("Make the login")}>
          <${Field} label=${t("It is for")} value=${kind} onValue=${setKind}
            hint=${kinds()[kind][1]}
            options=${Object.entries(kinds()).map(([value, [words]]) => [value, words])} />
          <${Field} label=${t("Name")} name="name" maxlength="64" autocomplete="off"
            autocapitalize="off" required hint=${kinds()[kind][2]} />
          ${
            kind === "tasmota" &&
            html`<${Field} label=${t("MAC address")} name="mac" autocomplete="off" required
              placeholder="A4:CF:12:A1:B2:C3" hint=${t("It is on the same page.")} />`
          }
        <//>`
    }
  <//>`;
}

function Logins() {
  const from = useLoad("/appliance/logins");
  const [adding, add] = useState(false);
  const row = ({ name, kind }) => {
    const remove = async () => {
      const question = {
        title: t("Remove {name}?", { name }),
        text: t("Whatever uses it is cut off at once."),
        action: t("Remove"),
        danger: true,
      };
      if (await confirm(question)) await change("DELETE", path`/logins/${name}`).then(from.reload);
    };
    return html`<${Row} key=${name} icon="key" title=${name} detail=${kinds()[kind]?.[0]}>
      <${Button} icon="trash" label=${t("Remove {name}", { name })} onClick=${remove} />
    <//>`;
  };
  const show = ({ logins }) => html`
    <p class="lede">
      ${t("Give each Wi-Fi device and each satellite its own login to the hub's MQTT broker.")}</p>
    ${logins.length > 0 && html`<${List}>${logins.map(row)}<//>`}
    <${Button} kind="primary" icon="plus" onClick=${() => add(true)}>${t("New login")}<//>
  `;
  return html`<${Loaded} from=${from}>${show}<//>
    ${adding && html`<${NewLogin} reload=${from.reload} onClose=${() => add(false)} />`}`;
}

function Zigbee() {
  const from = useLoad("/appliance/zigbee");
  const [picked, pick] = useState();
  usePoll(from.reload, POLL_MS);
  const choose = (stick) =>
    change("PUT", "/zigbee", stick)
      .then(from.reload)
      .then(() => pick());
  const switchOff = async () => {
    const question = {
      title: t("Switch Zigbee off?"),
      text: t("Its devices are out of reach until you choose a stick again. They stay paired."),
      action: t("Switch off"),
      danger: true,
    };
    if (await confirm(question)) await choose({ port: null });
  };
  const show = ({ sticks, adapters, chosen, state, problem }) => {
    const [tone, words] = {
      off: ["pending", t("Zigbee is off. Plug a stick in, or choose one.")],
      starting: ["pending", t("Zigbee is starting.")],
      running: ["done", t("Zigbee is running.")],
      failed: ["failed", t("Zigbee could not start.")],
    }[state];
    const all =
      chosen && !sticks.some(({ port }) => port === chosen.port) ? [chosen, ...sticks] : sticks;
    const row = (stick) =>
      html`<${Row} key=${stick.port} icon="plug" title=${stick.name ?? stick.port}
        value=${stick.port === chosen?.port ? t("Chosen") : undefined}
        onClick=${() => pick(stick.port === chosen?.port ? chosen : stick)} />`;
    const use = async ({ port: typed, adapter, baudrate, rtscts }) => {
      const port = typed.trim();
      const erase = port !== chosen?.port;
      const text = t(
        "If another system has used this stick, its Zigbee network is erased, and its devices must be paired again.",
      );
      if (
        erase &&
        !(await confirm({
          title: t("Erase the network on this stick?"),
          text,
          action: t("Erase and use it"),
          danger: true,
        }))
      )
        return;
      await choose({
        port,
        adapter,
        baudrate: baudrate ? Number(baudrate) : null,
        rtscts: rtscts ? rtscts === "true" : null,
        erase,
      });
    };
    return html`
      <${Notice} tone=${tone}>${words} ${problem && capital(problem)}<//>
      <${List}>${all.map(row)}<${Row} icon="plus" title=${t("Another port, or one on the network")}
        onClick=${() => pick({})} /><//>
      ${chosen && html`<${Button} kind="plain" onClick=${switchOff}>${t("Switch Zigbee off")}<//>`}
      ${
        picked &&
        html`<${Sheet} title=${t("Zigbee stick")} onClose=${() => pick()}>
          <${Form} submit=${use} label=${t("Use this stick")}>
            <${Field} label=${t("Port")} name="port" defaultValue=${picked.port}
              placeholder="tcp://192.168.1.20:6638" autocapitalize="off" required />
            <${Field} label=${t("Adapter")} name="adapter" defaultValue=${picked.adapter ?? ""}
              options=${[["", t("Choose…")], ...adapters]} required
              hint=${t(
                "zstack for Texas Instruments chips, ember for Silicon Labs, deconz for ConBee.",
              )} />
            <${Field} label=${t("Baud rate")} name="baudrate" type="number" min="1200"
              defaultValue=${picked.baudrate ?? ""} placeholder=${t("The stick's usual")}
              hint=${t("Change this and the flow control only if the stick's firmware needs it.")} />
            <${Field} label=${t("Hardware flow control")} name="rtscts"
              defaultValue=${String(picked.rtscts ?? "")}
              options=${[["", t("The stick's usual")], ["true", t("On")], ["false", t("Off")]]} />
          <//>
        <//>`
      }
    `;
  };
  return html`<${Loaded} from=${from}>${show}<//>`;
}

function Wifi() {
  const from = useLoad(() => change("GET", "/wifi"));
  const [picked, pick] = useState();
  const join = async ({ password }) => {
    await change("PUT", "/wifi", { ssid: picked.ssid, password });
    toast(t("Joined {name}.", { name: picked.ssid }));
    pick();
    await from.reload();
  };
  const show = ({ available, connected, networks }) => {
    if (!available) return html`<${Empty} icon="offline" title=${t("This hub has no Wi-Fi")} />`;
    const row = (network) =>
      html`<${Row} icon=${network.secured ? "lock" : "unlocked"} title=${network.ssid}
        detail=${network.ssid === connected && t("Connected")}
        value=${`${network.signal}%`} onClick=${() => pick(network)} />`;
    return networks.length
      ? html`<${List}>${networks.map(row)}<//>`
      : html`<${Empty} icon="offline" title=${t("No network is in reach")} />`;
  };
  return html`<${Loaded} from=${from}>${show}<//>
    ${
      picked &&
      html`<${Sheet} title=${picked.ssid} onClose=${() => pick()}>
        <${Form} submit=${join} label=${t("Join")}>
          <p>${t(
            "The hub leaves its present network. To reach it afterwards, this device must be on the new one too.",
          )}</p>
          ${
            picked.secured &&
            html`<${Field} label=${t("Wi-Fi password")} name="password"
              type="password" autocomplete="off" required />`
          }
        <//>
      <//>`
    }`;
}

const PARTS = new Map([
  ["logins", Logins],
  ["zigbee", Zigbee],
  ["wifi", Wifi],
]);

export default function Appliance({ path: [asked] }) {
  const reason = useStore((state) => state.status.appliance?.reason);
  const part = PARTS.has(asked) ? asked : "logins";
  const options = [
    ["logins", t("Logins")],
    ["zigbee", "Zigbee"],
    ["wifi", "Wi-Fi"],
  ];
  return html`<${Page} title=${t("Broker and Zigbee")} parent=${["system"]}>
    ${
      reason
        ? html`<${Empty} icon="plug" title=${t("Not set up from here")}>${capital(reason)}.<//>`
        : html`<${Segments} label=${t("Part")} options=${options} value=${part}
          onValue=${(value) => replace("appliance", value)} />
          <${PARTS.get(part)} />`
    }
  <//>`;
}
