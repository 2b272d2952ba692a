// Where one person's alerts go, their quiet hours, and the sensors that raise an emergency.
import {
  api,
  Button,
  Card,
  confirm,
  Field,
  Form,
  html,
  List,
  Loaded,
  may,
  Notice,
  pluginTitle,
  Row,
  Section,
  Switch,
  t,
  toast,
  useLoad,
  useState,
} from "../../kit/index.js";
import { subscribe, subscribed, unsubscribe } from "../../lib/push.js";
import { path } from "../shared/parts.js";
import { Link } from "./link.js";

const BUNDLED = ["ntfy", "telegram"];

const test = async ({ id }) =>
  toast((await api("POST", path`/alerts/destinations/${id}/test`)).response);

function Destination({ destination, reload }) {
  const { id, label: name, shared, reader, off, transport, address } = destination;
  const here = subscribed()[1] === id;
  const remove = async () => {
    const question = {
      title: t("Stop alerts to {name}?", { name }),
      text: t("You can add it again."),
      action: t("Remove"),
    };
    if (!(await confirm({ ...question, danger: true }))) return;
    await (here ? unsubscribe() : api("DELETE", path`/alerts/destinations/${id}`));
    await reload();
  };
  let detail = here ? t("This device") : transport === "ntfy" ? address : t("Yours");
  if (shared) detail = reader ? t("Read by {reader}", destination) : t("Shared by the household");
  if (off) detail = t("Its plugin is switched off");
  return html`<${Row} icon="bell" tone=${off ? "waiting" : "done"} title=${name} detail=${detail}>
    ${!off && html`<${Button} label=${t("Test {name}", { name })} onClick=${() => test(destination)}>${t("Test")}<//>`}
    ${!shared && html`<${Button} icon="trash" label=${t("Remove {name}", { name })} onClick=${remove} />`}
  <//>`;
}

function ThisDevice({ reload }) {
  const title = t("Alert this device");
  if (!isSecureContext)
    return html`<${Row} icon="shield" title=${title} to=${["https"]}
      detail=${t("It takes a secure connection first.")} />`;
  if (!("PushManager" in window))
    return html`<${Row} icon="info" title=${title}
      detail=${t("On an iPhone, first choose Share, then Add to Home Screen, and open it from there.")} />`;
  const turnOn = () => subscribe().then(test).finally(reload);
  return html`<${Row} icon="plus" title=${title} detail=${t("Even while the page is closed.")}>
    <${Button} kind="primary" label=${title} onClick=${turnOn}>${t("Turn on")}<//>
  <//>`;
}

function Ways({ setup: { destinations, transports }, reload }) {
  const [linking, link] = useState();
  const missing = BUNDLED.filter(
    (name) => may("owner") && !transports.some((it) => it.name === name),
  );
  return html`<${Section} title=${t("Add a way to reach you")}><${List}>
      ${!destinations.some(({ id }) => id === subscribed()[1]) && html`<${ThisDevice} reload=${reload} />`}
      ${transports.map(
        (transport) => html`<${Row} key=${transport.name} icon="plus" title=${transport.label}
          onClick=${() => link(transport)} />`,
      )}
      ${missing.map(
        (name) => html`<${Row} key=${name} icon="plugin" title=${pluginTitle(name)}
          detail=${t("Switch its plugin on first.")} to=${["plugins"]} />`,
      )}
    <//><//>
    ${
      linking &&
      html`<${Link} transport=${linking} destinations=${destinations} onAdded=${test}
        onClose=${() => link()} />`
    }`;
}

function QuietHours({ own, household, reload }) {
  const [choice, choose] = useState(own === null ? "household" : own ? "own" : "none");
  const [from = "22:00", to = "07:00"] =
    (own || household).match(/\d+:\d\d/g)?.map((time) => time.padStart(5, "0")) ?? [];
  const save = async (times) => {
    const hours = { household: null, none: "", own: `${times.from}-${times.to}` }[choice];
    await api("PUT", "/alerts/quiet_hours", { hours }).then(reload);
    toast(t("Saved."));
  };
  const options = [
    ["household", t("As the household: {hours}", { hours: household || t("none") })],
    ["own", t("My own")],
    ["none", t("None")],
  ];
  return html`<${Section} title=${t("Quiet hours")}
    note=${t("Emergencies, approvals, and your own timers and reminders come at any hour.")}>
    <${Card}><${Form} submit=${save}>
      <${Field} label=${t("Other alerts wait during")} options=${options} value=${choice}
        onValue=${choose} />
      ${
        choice === "own" &&
        html`<${Field} label=${t("From")} name="from" type="time" defaultValue=${from} required />
          <${Field} label=${t("Until")} name="to" type="time" defaultValue=${to} required />`
      }
    <//><//>
  <//>`;
}

function Sensors({ sensors, reload }) {
  const row = ({ id, name, watched }) => {
    const set = (on) => api("PUT", path`/alerts/sensors/${id}`, { watched: on }).then(reload);
    return html`<${Row} key=${id} icon="siren" title=${name}>
      <${Switch} label=${name} checked=${watched} disabled=${!may("owner")} onChange=${set} />
    <//>`;
  };
  const note = t(
    "Smoke, gas and leak sensors alert everyone, with no rule, until someone answers.",
  );
  return html`<${Section} title=${t("Emergencies")}
    note=${sensors.length ? note : `${note} ${t("This home has none yet.")}`}>
    ${sensors.length > 0 && html`<${List}>${sensors.map(row)}<//>`}
  <//>`;
}

export function Setup() {
  const from = useLoad("/alerts/setup", ["alerts_changed", "plugins_changed", "devices_changed"]);
  const { reload } = from;
  const show = (setup) => html`
    ${
      !setup.reached &&
      html`<${Notice}>${t("No phone of yours is set up, so your reminders show only on this page.")}<//>`
    }
    ${
      setup.destinations.length > 0 &&
      html`<${List} label=${t("Where they go")}>${setup.destinations.map(
        (it) => html`<${Destination} key=${it.id} destination=${it} reload=${reload} />`,
      )}<//>`
    }
    <${Ways} setup=${setup} reload=${reload} />
    <${QuietHours} ...${setup.quiet_hours} reload=${reload} />
    <${Sensors} sensors=${setup.sensors} reload=${reload} />`;
  return html`<${Loaded} from=${from}>${show}<//>`;
}
