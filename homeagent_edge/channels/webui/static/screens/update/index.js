import {
  api,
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
import { FileButton } from "../shared/parts.js";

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
    ${failure && html`<${Notice} tone="failed">${failure}<//>`}
  `;
  const busy = {
    installing: t("An update is being installed."),
    trial: t(
      "The new version is on trial for a minute. If it is taken back, so is whatever you change until then.",
    ),
  };
  const show = ({ available, reason, version, state, last }) => html`
    <${List}><${Row} icon="info" title=${t("Running version")} value=${version} /><//>
    ${
      state === "idle"
        ? last && html`<${Last} ...${last} />`
        : html`<${Notice} tone="pending">
          ${busy[state]}<//>`
    }
    ${
      available
        ? state === "idle" && ways
        : html`<${Empty} icon="refresh"
          title=${t("Not updated from here")}>${capital(reason)}.<//>`
    }
  `;
  return html`<${Page} title=${t("Update")} parent=${["system"]}>
    ${restarting ? html`<${Restarting} />` : html`<${Loaded} from=${from}>${show}<//>`}
  <//>`;
}
