import {
  api,
  Button,
  Card,
  capital,
  Empty,
  Field,
  Form,
  html,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  t,
  useLoad,
  usePoll,
  useState,
  when,
} from "../../kit/index.js";
import { Restarting } from "../backups/restart.js";
import { FileButton, saveSetting } from "../shared/parts.js";

const LONG_MS = 3_600_000;
const POLL_MS = 3000;

function Last({ version, outcome, at, reason }) {
  const values = { version, reason, when: when(at) };
  return outcome === "installed"
    ? html`<${Notice} tone="done">${t("Version {version} was installed {when}.", values)}<//>`
    : html`<${Notice} tone="failed">
      ${t(
        "Version {version} was taken back {when}, because {reason}. Your data is as it was before.",
        values,
      )}<//>`;
}

function Checks({ check: { address, at, newer, problem }, install, reload }) {
  const look = async ({ check_url }) => {
    await saveSetting("plugin.update.check_url", check_url.trim());
    await api("POST", "/update/check", undefined, LONG_MS).then(reload);
  };
  const news = () => {
    if (problem) return html`<${Notice} tone="failed">${capital(problem)}.<//>`;
    if (!newer)
      return html`<${Notice} tone="done">
        ${t("There was no newer version {when}.", { when: when(at) })}<//>`;
    return html`<${Notice}>${t("Version {version} is out.", newer)}<//>
      <${Button} kind="primary" onClick=${() => install({ url: newer.url })}>
        ${t("Install version {version}", newer)}<//>`;
  };
  return html`${at && news()}
    <${Card}>
      <${Form} submit=${look} label=${t("Save and check now")}>
        <${Field} label=${t("Address to check for updates")} name="check_url" type="url"
          defaultValue=${address} placeholder="https://" autocomplete="off"
          hint=${t("The hub asks there once a day and tells you. It installs nothing by itself.")} />
      <//>
    <//>`;
}

export default function Update() {
  const from = useLoad("/update");
  const [restarting, setRestarting] = useState(false);
  usePoll(from.reload, from.data && from.data.state !== "idle" && POLL_MS);
  const install = (body) => api("POST", "/update", body, LONG_MS).then(() => setRestarting(true));
  // An upload takes minutes, so its failure must outlast a toast.
  const [failure, fail] = useState();
  const upload = (file) => {
    fail();
    return install(file).catch(({ message }) => fail(message));
  };
  const ways = html`
    <p class="lede">
      ${t(
        "The hub checks the update's signature, installs it and restarts. If the new version is not healthy, the hub goes back by itself.",
      )}</p>
    <${Card}>
      <${Form} submit=${install} label=${t("Install and restart")}>
        <${Field} label=${t("Address of the update")} name="url" type="url" placeholder="https://"
          autocomplete="off" required />
      <//>
    <//>
    <${FileButton} onFile=${upload}>${t("Install from a file")}<//>
  `;
  const busy = {
    installing: t("An update is being installed."),
    trial: t(
      "The new version is on trial for a minute. If it is taken back, so is whatever you change until then.",
    ),
  };
  const show = ({ available, reason, version, state, last, check }) => html`
    <${List}><${Row} icon="info" title=${t("Running version")} value=${version} /><//>
    ${
      state === "idle"
        ? last && html`<${Last} ...${last} />`
        : html`<${Notice} tone="pending">
          ${busy[state]}<//>`
    }
    ${failure && html`<${Notice} tone="failed">${failure}<//>`}
    ${
      available
        ? state === "idle" &&
          html`<${Checks} check=${check} install=${upload} reload=${from.reload} />${ways}`
        : html`<${Empty} icon="refresh"
          title=${t("Not updated from here")}>${capital(reason)}.<//>`
    }
  `;
  return html`<${Page} title=${t("Update")} parent=${["system"]}>
    ${restarting ? html`<${Restarting} />` : html`<${Loaded} from=${from}>${show}<//>`}
  <//>`;
}
