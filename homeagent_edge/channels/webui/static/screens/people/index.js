import {
  api,
  Button,
  back,
  confirm,
  Empty,
  Field,
  Form,
  html,
  List,
  Loaded,
  may,
  Notice,
  Page,
  Row,
  Section,
  Segments,
  Sheet,
  t,
  toast,
  useEvent,
  useLoad,
  useState,
  useStore,
} from "../../kit/index.js";
import { Copyable, joined, lines, path } from "../shared/parts.js";

const where = (home) => (home === null ? t("Not known") : home ? t("Home") : t("Away"));

function sourceName(source, devices) {
  const names = { said: t("Said so"), owntracks: "OwnTracks", network: t("Home network") };
  return Object.hasOwn(names, source) ? names[source] : devices?.get(source)?.name;
}

function Address({ person, reload }) {
  const [made, setMade] = useState(null);
  const own = path`/people/${person.id}/address`;
  const sure = (title, action) =>
    confirm({ title, text: t("Whatever uses the old one stops working."), action, danger: true });
  const make = async () => {
    if (person.has_address && !(await sure(t("Make a new address?"), t("Replace")))) return;
    setMade(await api("POST", own));
    await reload();
  };
  const end = async () => {
    if (!(await sure(t("End this address?"), t("End it")))) return;
    await api("DELETE", own);
    setMade(null);
    await reload();
  };
  const shown = (name, words) =>
    html`<p class="note">${words}</p><${Copyable} text=${location.origin + made[name]} />`;
  return html`<${Section} title=${t("Personal address")}
    note=${t("A phone's shortcut posts to it on arriving and leaving. It needs no password, so keep it secret.")}>
    ${
      made &&
      html`<${Notice}>${t("Copy it now. It is not shown again.")}<//>
      ${shown("home", t("On arriving"))}${shown("away", t("On leaving"))}
      ${shown("owntracks", t("For OwnTracks in HTTP mode"))}`
    }
    <div class="buttons">
      <${Button} icon="key" onClick=${make}>
        ${person.has_address ? t("Make a new address") : t("Make an address")}<//>
      ${person.has_address && html`<${Button} kind="danger" onClick=${end}>${t("End it")}<//>`}
    </div>
  <//>`;
}

function Sources({ person, devices, reload }) {
  const offered = [...(devices?.values() ?? [])].filter(
    ({ kind, driver }) => kind === "person" && driver !== "people",
  );
  const save = async (values) => {
    const kept = person.trackers.filter((id) => !devices?.has(id)); // its driver may be off
    await api("PATCH", path`/people/${person.id}`, {
      name: values.name,
      owntracks: values.owntracks,
      phones: lines(values.phones),
      trackers: [...kept, ...offered.map(({ id }) => id).filter((id) => values[id])],
    });
    toast(t("Saved."));
    await reload();
  };
  return html`<${Form} submit=${save}>
    <${Field} label=${t("Name")} name="name" maxlength="100" required
      defaultValue=${person.name} />
    <${Field} type="textarea" rows="2" label=${t("Phones on the home network")} name="phones"
      defaultValue=${person.phones.join("\n")} autocapitalize="off" spellcheck=${false}
      hint=${t("The Wi-Fi address that the phone shows for your network, or a fixed IP address. One on each line.")} />
    <${Field} label=${t("OwnTracks topic")} name="owntracks" defaultValue=${person.owntracks}
      placeholder="owntracks/user/phone" autocapitalize="off" spellcheck=${false}
      hint=${t("For MQTT mode. In the app, add a region called Home.")} />
    ${offered.map(
      ({ id, name }) => html`<${Field} key=${id} type="checkbox" name=${id}
        label=${t("Follow {name}", { name })} defaultChecked=${person.trackers.includes(id)} />`,
    )}
  <//>`;
}

function Person({ person, devices, reload }) {
  const mark = (home) =>
    api("POST", path`/devices/${person.id}/set`, { home }).then(reload, (e) => toast(e.message));
  const remove = async () => {
    const text = t("Rules about them will stop working. Their account is not changed.");
    const title = t("Stop following {name}?", person);
    if (!(await confirm({ title, text, action: t("Stop following"), danger: true }))) return;
    await api("DELETE", path`/people/${person.id}`);
    back("people");
  };
  return html`
    <${Segments} label=${t("Where they are")} value=${person.home} onValue=${mark}
      options=${[true, false].map((home) => [home, where(home)])} />
    <${Sources} person=${person} devices=${devices} reload=${reload} />
    <${Address} person=${person} reload=${reload} />
    <${Button} kind="danger" onClick=${remove}>${t("Stop following")}<//>
  `;
}

function Everyone({ people, devices, reload }) {
  const [adding, setAdding] = useState(false);
  const add = async (values) => {
    await api("POST", "/people", values);
    setAdding(false);
    await reload();
  };
  const actions = html`<div class="buttons">
    ${
      !people.some(({ you }) => you) &&
      html`<${Button} kind="primary" onClick=${() => add({})}>${t("Add me")}<//>`
    }
    ${
      may("owner") &&
      html`<${Button} icon="plus" onClick=${() => setAdding(true)}>${t("Add someone else")}<//>`
    }
  </div>`;
  const row = (person) => html`<${Row} key=${person.id} icon="person" title=${person.name}
    detail=${joined(person.you && t("You"), sourceName(person.source, devices))}
    value=${where(person.home)} to=${person.phones && ["people", person.id]} />`;
  const purpose = t(
    "The house counts as empty only when everyone here is known to be away. Guests see none of this.",
  );
  return html`
    ${
      people.length
        ? html`<p class="lede">${purpose}</p><${List}>${people.map(row)}<//>${actions}`
        : html`<${Empty} icon="person" title=${t("Nobody is followed yet")} action=${actions}>
          ${t("Rules can act when people come and go. Guests see none of this.")}<//>`
    }
    ${
      adding &&
      html`<${Sheet} title=${t("Add someone else")} onClose=${() => setAdding(false)}>
        <${Form} submit=${add} label=${t("Add")}>
          <${Field} label=${t("Name")} name="name" maxlength="100" autocomplete="off" required
            hint=${t("If they have an account, give its name.")} />
        <//>
      <//>`
    }
  `;
}

export default function People({ path: [id] }) {
  const from = useLoad("/people", ["devices_changed"]);
  const devices = useStore((state) => state.devices);
  useEvent(["device_state", "device_available"], ({ device }) => {
    if (devices?.get(device)?.kind === "person") void from.reload();
  });
  const person = from.data?.people.find((one) => one.id === id && one.phones);
  const shared = { devices, reload: from.reload };
  const show = ({ people }) =>
    person
      ? html`<${Person} key=${id} person=${person} ...${shared} />`
      : html`<${Everyone} people=${people} ...${shared} />`;
  return html`<${Page} title=${person?.name ?? t("Who is home")}
    parent=${[person ? "people" : "more"]}>
    <${Loaded} from=${from}>${show}<//>
  <//>`;
}
