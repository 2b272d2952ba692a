// Connecting to the MQTT broker, which Zigbee and Wi-Fi devices both need.
import {
  api,
  Button,
  Empty,
  Field,
  Form,
  html,
  Loaded,
  Notice,
  plainly,
  Segments,
  Sheet,
  t,
  useLoad,
  usePoll,
  useState,
} from "../../kit/index.js";
import { More } from "./shared.js";

const URL_KEY = "plugin.mqtt.url";
const LOOK_MS = 2000;

/** For what the hub sends no event about. */
export function usePolled(path, events) {
  const loaded = useLoad(path, events);
  usePoll(loaded.reload, LOOK_MS);
  return loaded;
}

function urlOf({ host = "127.0.0.1", port, user, password, secure }) {
  const [, scheme, address] = host.trim().match(/^(?:(mqtts?):\/\/)?(.*?)\/?$/) ?? [];
  const tls = secure || scheme === "mqtts";
  const login =
    user || password ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : "";
  const bare = /^[\da-f]*(:[\da-f]*){2,}$/i.test(address) ? `[${address}]` : address;
  return `mqtt${tls ? "s" : ""}://${login}${bare}${port && !/:\d+$/.test(bare) ? `:${port}` : ""}`;
}

export function BrokerForm(props) {
  return html`<${Loaded} from=${useLoad("/mqtt")}>
    ${({ broker }) => html`<${Broker} now=${broker ?? {}} ...${props} />`}<//>`;
}

/** The broker is tried first, and saved only if it lets the hub in. */
function Broker({ now, label = t("Connect"), onDone }) {
  const elsewhere = now.host && now.host !== "127.0.0.1";
  const settings = useLoad(`/settings?prefix=${URL_KEY}`);
  const [place, setPlace] = useState(elsewhere ? "elsewhere" : "here");
  const submit = async (values) => {
    const url = urlOf(values);
    await api("POST", "/mqtt/test", { url }).catch((error) => {
      if (place !== "here" || !error.message.includes("connection refused")) throw error;
      throw new Error(
        t("No broker is running on this hub. Install Mosquitto on it, or choose Another computer."),
      );
    });
    await api("PUT", "/settings", { key: URL_KEY, value: url });
    await onDone();
  };
  const literal = { autocapitalize: "off", autocomplete: "off", spellcheck: false };
  const draw = ({ meta }) =>
    meta[URL_KEY]?.fixed_by
      ? html`<${Notice} tone="pending">
        ${t("The broker is set by {name} where the hub is started. Change it there.", {
          name: meta[URL_KEY].fixed_by,
        })}<//>`
      : html`<${Form} submit=${submit} label=${label}>
        <${Segments} label=${t("Where the broker runs")} value=${place} onValue=${setPlace}
          options=${[["here", t("On this hub")], ["elsewhere", t("Another computer")]]} />
        ${
          place === "elsewhere" &&
          html`<${Field} label=${t("Its address")} name="host" defaultValue=${elsewhere ? now.host : ""}
            placeholder=${t("Such as 192.168.1.10")} required ...${literal} />`
        }
        <${More} title=${t("Password and port")} open=${now.has_password}>
          <${Field} label=${t("User name")} name="user" defaultValue=${now.user} ...${literal} />
          <${Field} label=${t("Password")} name="password" type="password"
            autocomplete="new-password"
            hint=${now.has_password && t("The saved one is never shown. Type it again to save.")} />
          <${Field} label=${t("Port")} name="port" type="number" min="1" max="65535"
            placeholder="1883" defaultValue=${now.port === (now.tls ? 8883 : 1883) ? "" : now.port} />
          <${Field} label=${t("Encrypted (TLS)")} name="secure" type="checkbox"
            defaultChecked=${now.tls} />
        <//>
      <//>`;
  return html`<${Loaded} from=${settings}>${draw}<//>`;
}

export function brokerTrouble({ notices }) {
  const notice = notices.find(({ plugin }) => plugin === "mqtt");
  return notice && plainly(notice.text);
}

export function BrokerSheet({ onClose }) {
  return html`<${Sheet} title=${t("MQTT broker")} onClose=${onClose}><${BrokerForm}
    onDone=${onClose} /><//>`;
}

/** Draws its children once the broker is connected. */
export function NeedsBroker({ children }) {
  const status = usePolled("/status");
  const [open, setOpen] = useState(false);
  const draw = (data) => {
    if (data.mqtt?.connected) return children;
    const action = data.mqtt
      ? html`<div class="buttons">
        <${Button} kind="primary" onClick=${() => setOpen(true)}>
          ${data.mqtt.configured ? t("Change the broker") : t("Connect a broker")}<//>
        ${data.mqtt.configured && html`<${Button} to=${["doctor"]}>${t("Ask the doctor")}<//>`}
      </div>`
      : html`<${Button} to=${["plugins"]}>${t("See which plugins are off")}<//>`;
    return html`<${Empty} icon="offline" action=${action}
      title=${data.mqtt?.configured ? t("Waiting for the broker") : t("Connect a broker first")}>
      ${
        brokerTrouble(data) ??
        t("These devices reach the hub through an MQTT broker, a small program such as Mosquitto.")
      }
    <//>`;
  };
  return html`
    <${Loaded} from=${status}>${draw}<//>
    ${
      open &&
      html`<${BrokerSheet} onClose=${() => {
        setOpen(false);
        return status.reload();
      }} />`
    }
  `;
}
