// Finding, adding, changing and removing ESPHome devices.
import {
  api,
  Button,
  back,
  deviceIcon,
  Form,
  html,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  replace,
  Section,
  t,
  toast,
  useLoad,
  useState,
  useStore,
} from "../../kit/index.js";
import { confirmRemoval, devicesPath, fieldsOf, More } from "./shared.js";

const HERE = ["add-device", "esphome"];
const CHANGES = ["devices_changed", "device_available", "plugins_changed"];

/** A stored secret comes masked, and a blank one must be sent in order to drop it. */
function Connect({ start, label, submit, site, wakeWords = {} }) {
  const [config, setConfig] = useState(start);
  const { text, amount, flag, menu } = fieldsOf(config, setConfig);
  const secret = { type: "password", autocomplete: "new-password" };
  return html`<${Form} label=${label} submit=${() => submit({ ...config, key: config.key ?? "", code: config.code ?? "" })}>
    ${text("host", t("Its address"), { placeholder: t("Such as porch.local"), required: true })}
    ${text("key", t("Encryption key"), {
      ...secret,
      hint: t("It is under api: in the device's YAML. Leave it blank if there is none."),
    })}
    ${
      site &&
      flag("voice", t("The hub answers its microphone"), {
        hint: t("It serves one assistant at a time. Untick this to leave it to Home Assistant."),
      })
    }
    ${
      config.voice &&
      Object.keys(wakeWords).length > 0 &&
      menu("wake_word", t("Wake word"), [["", t("As it is now")], ...Object.entries(wakeWords)])
    }
    <${More}>
      ${amount("port", t("Port"), { min: 1, max: 65535, placeholder: "6053" })}
      ${text("code", t("Code"), { ...secret, hint: t("For a lock or an alarm that asks for one.") })}
    <//>
  <//>`;
}

function Find({ onPick }) {
  const [found, setFound] = useState();
  const look = async () => setFound((await api("POST", "/drivers/esphome/find")).found);
  const fresh = found?.filter(({ added }) => !added);
  const row = (one) =>
    html`<${Row} key=${one.host} icon="switch" title=${one.name} onClick=${() => onPick(one)}
      detail=${one.encrypted ? t("{ip} · needs its key", one) : one.ip} />`;
  return html`
    <${Button} icon="search" onClick=${look}>${t("Look on the network")}<//>
    ${fresh?.length > 0 && html`<${List} label=${t("Found")}>${fresh.map(row)}<//>`}
    ${
      fresh?.length === 0 &&
      html`<p class="note" role="status">
        ${t("No new device answered. If it is on another network, type its address.")}</p>`
    }
  `;
}

function Add() {
  const { data } = useLoad(devicesPath("esphome"), CHANGES);
  const [start, setStart] = useState({});
  const add = async (config) => {
    const added = await api("POST", devicesPath("esphome"), config);
    toast(t("{name} is added.", added));
    replace(...HERE, added.id);
  };
  const row = ({ id, name, config, problem, state }) =>
    html`<${Row} key=${id} icon="switch" title=${name} to=${[...HERE, id]}
      tone=${problem ? "waiting" : undefined}
      detail=${problem ?? (state === "asleep" ? t("Asleep") : config.host)} />`;
  return html`<${Page} title="ESPHome" parent=${["add-device"]}>
    <${Find} onPick=${({ host, port }) => setStart({ host, port })} />
    <${Connect} key=${start.host} start=${start} label=${t("Add the device")} submit=${add} />
    ${
      data?.devices.length > 0 &&
      html`<${Section} title=${t("Change or remove")}>
        <${List} label=${t("Change or remove")}>${data.devices.map(row)}<//>
      <//>`
    }
  <//>`;
}

function Change({ id }) {
  const path = devicesPath("esphome", id);
  const entry = useLoad(path, CHANGES);
  const devices = useStore((state) => state.devices);
  const save = async (config) => {
    toast(t("{name} is saved.", await api("PUT", path, config)));
    back(...HERE);
  };
  const remove = async () => {
    if (!(await confirmRemoval(entry.data.name, entry.data.devices))) return;
    await api("DELETE", path);
    toast(t("{name} is removed.", entry.data));
    back(...HERE);
  };
  const row = (device) =>
    html`<${Row} key=${device.id} icon=${deviceIcon(device)} title=${device.name}
      detail=${device.area} to=${["home", device.id]} />`;
  const draw = ({ config, problem, devices: ids, site, wake_words: wakeWords }) => {
    const listed = ids.map((one) => devices?.get(one)).filter(Boolean);
    return html`
      ${problem && html`<${Notice}>${t("It is not working: {problem}", { problem })}<//>`}
      ${listed.length > 0 && html`<${List} label=${t("What it has")}>${listed.map(row)}<//>`}
      <${Section} title=${t("Connection")}>
        <${Connect} start=${config} label=${t("Save")} submit=${save} site=${site}
          wakeWords=${wakeWords} />
      <//>
      <${Button} kind="danger" onClick=${remove}>${t("Remove this device")}<//>
    `;
  };
  return html`<${Page} title=${entry.data?.name ?? "ESPHome"} parent=${HERE}>
    <${Loaded} from=${entry}>${draw}<//>
  <//>`;
}

export const Esphome = ({ path: [id] }) => (id ? html`<${Change} id=${id} />` : html`<${Add} />`);
