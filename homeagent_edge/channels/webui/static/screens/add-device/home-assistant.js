// Connecting to a Home Assistant, whose devices then appear beside the hub's own.
import {
  api,
  Button,
  Card,
  capital,
  confirm,
  Field,
  Form,
  html,
  List,
  Loaded,
  Notice,
  Page,
  plural,
  Row,
  Section,
  t,
  useLoad,
  useState,
} from "../../kit/index.js";
import { SomeSettings } from "../settings/form.js";
import { usePolled } from "./broker.js";

const PATH = "/drivers/home_assistant";
const key = (name) => `plugin.home_assistant.${name}`;

export const useHomeAssistant = () => usePolled(PATH, ["devices_changed", "settings_changed"]);

/** The token is tried first, and saved only if Home Assistant accepts it. */
export function HomeAssistantForm({ url = "", onDone }) {
  const settings = useLoad(`/settings?prefix=${key("")}`);
  const submit = async (login) => {
    await api("PUT", PATH, login);
    await onDone();
  };
  const literal = { autocapitalize: "off", spellcheck: false, required: true };
  const draw = ({ meta }) => {
    const name = meta[key("url")]?.fixed_by || meta[key("token")]?.fixed_by;
    if (name)
      return html`<${Notice} tone="pending">
        ${t("This is set by {name} where the hub is started. Change it there.", { name })}<//>`;
    return html`<${Form} submit=${submit} label=${t("Connect")}>
      <${Field} label=${t("Its address")} name="url" defaultValue=${url} inputmode="url"
        autocomplete="off" placeholder="http://homeassistant.local:8123" ...${literal} />
      <${Field} label=${t("Access token")} name="token" type="password"
        autocomplete="new-password" ...${literal}
        hint=${t(
          "In Home Assistant, open your profile, then Security, and create a long-lived access token.",
        )} />
    <//>`;
  };
  return html`<${Loaded} from=${settings}>${draw}<//>`;
}

function HomeAssistantState({ url, connected, problem, devices }) {
  return html`<div role="status"><${List}>
    ${
      connected
        ? html`<${Row} icon="done" title=${t("Connected to Home Assistant")} detail=${url} />
          <${Row} icon="done" title=${plural(devices, "{n} device comes from it", "{n} devices come from it")} />`
        : html`<${Row} icon="offline" tone=${problem ? "waiting" : "pending"}
          title=${problem ? t("Not connected") : t("Connecting…")}
          detail=${problem ? capital(problem) : url} />`
    }
  <//></div>`;
}

export function HomeAssistant() {
  const overview = useHomeAssistant();
  const [changing, change] = useState(false);
  const done = async () => {
    await overview.reload();
    change(false);
  };
  const disconnect = async () => {
    const sure = await confirm({
      title: t("Disconnect from Home Assistant?"),
      text: t("Its devices leave this hub. Rules that use them wait until you connect it again."),
      action: t("Disconnect"),
      danger: true,
    });
    if (!sure) return;
    await api("DELETE", PATH);
    await done();
  };
  const draw = (data) => {
    if (!data.url)
      return html`<p class="lede">${t(
        "Home Assistant's devices, rooms and people appear here too. Nothing is changed there.",
      )}</p>
        <${HomeAssistantForm} onDone=${done} />`;
    const port = data.conversation_port;
    return html`<${HomeAssistantState} ...${data} />
      ${changing && html`<${HomeAssistantForm} url=${data.url} onDone=${done} />`}
      <${Section} title=${t("Which devices")}
        note=${t("Hidden and diagnostic entities stay out anyway, batteries aside.")}>
        <${Card}><${SomeSettings} keys=${[key("only"), key("leave_out")]} /><//>
      <//>
      <${Section} title=${t("Voice assistants")}
        note=${
          port &&
          t(
            "In Home Assistant, add the Wyoming Protocol integration with this hub's address and port {port}. Then choose HomeAgent Edge as your assistant's conversation agent.",
            { port },
          )
        }>
        <${Card}><${SomeSettings} keys=${[key("conversation")]} /><//>
      <//>
      ${
        !changing &&
        html`<${Button} onClick=${() => change(true)}>${t("Change the address or token")}<//>`
      }
      <${Button} kind="danger" onClick=${disconnect}>${t("Disconnect")}<//>`;
  };
  return html`<${Page} title="Home Assistant" parent=${["add-device"]}>
    <${Loaded} from=${overview}>${draw}<//>
  <//>`;
}
