import {
  api,
  Button,
  Card,
  capital,
  confirm,
  deviceIcon,
  duration,
  Empty,
  Field,
  Form,
  html,
  Icon,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  Section,
  Sheet,
  state,
  t,
  toast,
  useEvent,
  useState,
  useStore,
} from "../../kit/index.js";
import { refuseTwin } from "../shared/fields.js";
import { NeedsBroker, usePolled } from "./broker.js";
import { confirmRemoval, Room } from "./shared.js";

const PAIRING = "plugin.zigbee2mqtt.pairing";
const PAIRING_SECONDS = 120;

/** By stage: a tone, an icon and words. */
const stages = () => ({
  joined: ["pending", "pending", t("Found. Keep it close to the hub…")],
  interviewing: ["pending", "pending", t("Asking what it can do…")],
  ready: ["done", "done", t("Ready. Tap to give it a name and a room.")],
  unsupported: [
    "waiting",
    "unconfirmed",
    t("Zigbee2MQTT does not know this model. Updating Zigbee2MQTT may help."),
  ],
  failed: [
    "failed",
    "failed",
    t("It stopped answering. Reset it and try again, closer to the hub."),
  ],
  left: ["waiting", "unconfirmed", t("It left the network. Reset it to pair it again.")],
});

const entriesOf = (node) => node.entries.map((id) => state.devices?.get(id)).filter(Boolean);
const nameOf = (node) => (node.entries.length === 1 && entriesOf(node)[0]?.name) || node.name;

function Node({ node, onClose }) {
  const path = `/zigbee/devices/${encodeURIComponent(node.address)}`;
  const [before] = useState({ name: nameOf(node), area: entriesOf(node)[0]?.area ?? "" });
  const save = async ({ name, area }) => {
    refuseTwin(name, area, node.entries);
    // Renaming in Zigbee2MQTT would move its topics, so that is done only where each part's name follows from it.
    const renamed = name !== before.name;
    if (renamed && node.entries.length !== 1) await api("PATCH", path, { name });
    const changes = {
      ...(renamed && node.entries.length === 1 && { name }),
      ...(area !== before.area && { area: area.trim() || null }),
    };
    if (Object.keys(changes).length) {
      for (const id of node.entries)
        await api("PATCH", `/devices/${encodeURIComponent(id)}`, changes);
    }
    toast(t("{name} is saved.", { name }));
    onClose();
  };
  const remove = async () => {
    if (!(await confirmRemoval(before.name, node.entries))) return;
    try {
      await api("DELETE", path);
    } catch (error) {
      if (![409, 504].includes(error.status)) throw error;
      const text = t(
        "It did not answer. If you remove it anyway, reset it too, or it can still use your network.",
      );
      if (
        !(await confirm({
          title: t("Remove it anyway?"),
          text,
          action: t("Remove anyway"),
          danger: true,
        }))
      )
        return;
      await api("DELETE", `${path}?force=true`);
    }
    toast(t("{name} is removed.", before));
    onClose();
  };
  return html`<${Sheet} title=${before.name} onClose=${onClose}>
    ${node.model && html`<p>${node.model}</p>`}
    ${node.problem && html`<${Notice}>${capital(node.problem)}<//>`}
    <${Form} submit=${save}>
      <${Field} label=${t("Name")} name="name" defaultValue=${before.name} maxlength="100"
        required />
      ${
        node.entries.length > 0
          ? html`<${Room} name="area"
            defaultValue=${before.area} />`
          : html`<input type="hidden" name="area" />`
      }
    <//>
    <${Button} kind="danger" onClick=${remove}>${t("Remove this device")}<//>
  <//>`;
}

function Pairing({ pairing: { open, seconds }, reload }) {
  const ask = (span) => api("POST", "/zigbee/pairing", { seconds: span }).then(reload);
  return html`<${Card}>
    <div class="add-pairing" data-open=${open}>
      <span><${Icon} name="motion" /></span>
      <h2 aria-live="polite">${open ? t("Looking for devices…") : t("Pair a new device")}</h2>
      <p>${
        open
          ? t(
              "Now hold its button for five seconds, or switch a bulb off and on as its manual says.",
            )
          : t("Bring it close to the hub and power it. New devices can then join for two minutes.")
      }</p>
      ${
        open &&
        seconds !== null &&
        html`<progress max=${Math.max(seconds, PAIRING_SECONDS)} value=${seconds}
            aria-label=${t("Time left")} />
          <p class="note">${t("{time} left", { time: duration(seconds) })}</p>`
      }
    </div>
    <${Button} kind=${open ? "" : "primary"} onClick=${() => ask(open ? 0 : PAIRING_SECONDS)}>
      ${open ? t("Stop looking") : t("Start pairing")}
    <//>
  <//>`;
}

function Network({ opened }) {
  const network = usePolled("/zigbee", [PAIRING, "devices_changed"]);
  const [arrivals, setArrivals] = useState({});
  const [shown, show] = useState(opened);
  const appliance = useStore((now) => now.status.appliance?.available);
  useStore((now) => now.layout); // names and rooms are read from the store
  useEvent(
    [PAIRING],
    (news) => news.address && setArrivals((old) => ({ ...old, [news.address]: news })),
  );
  const draw = ({ online, pairing, devices, problems }) => {
    if (!online) {
      const action =
        appliance &&
        html`<${Button} kind="primary" to=${["appliance", "zigbee"]}>${t("Choose the stick")}<//>`;
      return html`<${Empty} icon="offline" title=${t("Zigbee2MQTT is not answering")}
        action=${action}>
        ${
          appliance
            ? t("Plug a Zigbee stick into the hub, then choose it.")
            : t(
                "Plug in a Zigbee stick and start Zigbee2MQTT on the same broker. This page carries on as soon as it answers.",
              )
        }
      <//>`;
    }
    const at = (address) => devices.find((node) => node.address === address);
    const arrival = ({ address, name, stage }) => {
      const node = at(address);
      const [tone, icon, detail] =
        stage === "ready" && node?.problem
          ? ["waiting", "unconfirmed", capital(node.problem)]
          : stages()[stage];
      const title = node ? nameOf(node) : name;
      return html`<${Row} key=${address} icon=${icon} tone=${tone} detail=${detail}
        title=${title === address ? node?.model || t("A new device") : title}
        onClick=${node && (() => show(address))} />`;
    };
    const row = (node) => {
      const [first] = entriesOf(node);
      return html`<${Row} key=${node.address} icon=${first ? deviceIcon(first) : "unconfirmed"}
        tone=${node.problem ? "waiting" : undefined}
        title=${nameOf(node)} onClick=${() => show(node.address)}
        detail=${
          node.problem
            ? capital(node.problem)
            : [first?.area, node.model].filter(Boolean).join(" · ")
        } />`;
    };
    const news = Object.values(arrivals).filter(
      ({ address, stage }) => at(address) || stage !== "ready",
    );
    const others = devices
      .filter(({ address }) => !arrivals[address])
      .sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
    return html`
      <${Pairing} pairing=${pairing} reload=${network.reload} />
      <div aria-live="polite" class="add-news"><${List} label=${t("New devices")}>
        ${news.map(arrival)}<//></div>
      ${
        others.length > 0 &&
        html`<${Section} title=${t("Paired")}><${List} label=${t("Paired")}>
          ${others.map(row)}<//><//>`
      }
      ${Object.entries(problems).map(
        ([what, why]) => html`<${Notice}><strong>${what}</strong><br />${capital(why)}<//>`,
      )}
      ${at(shown) && html`<${Node} key=${shown} node=${at(shown)} onClose=${() => show(null)} />`}
    `;
  };
  return html`<${Loaded} from=${network}>${draw}<//>`;
}

export const Zigbee = ({ path: [address] }) =>
  html`<${Page} title="Zigbee" parent=${["add-device"]}><${NeedsBroker}><${Network}
    opened=${address} /><//><//>`;
