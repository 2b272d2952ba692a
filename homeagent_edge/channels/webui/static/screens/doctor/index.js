import {
  api,
  Button,
  capital,
  confirm,
  html,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  Section,
  t,
  useLoad,
  useState,
  useStore,
} from "../../kit/index.js";
import { Restarting } from "../backups/restart.js";
import { saveAs } from "../backups/save.js";
import { Fold } from "../shared/parts.js";

const EXAMINE_MS = 600_000;
const LOOKS = {
  ok: ["done", "done"],
  unknown: ["info", "pending"],
  warning: ["unconfirmed", "waiting"],
  problem: ["failed", "failed"],
};

function Findings({ of }) {
  const row = ({ check, verdict, detail, advice }) =>
    html`<${Row} icon=${LOOKS[verdict][0]} tone=${LOOKS[verdict][1]} title=${detail}
      detail=${advice.replace(/`(.*?)`/g, "“$1”") || capital(check)} />`;
  return html`<${List}>${of.map(row)}<//>`;
}

function Examination({ path }) {
  const safe = useStore((state) => state.status.doctor?.safe_mode);
  const hardware = path[0] === "hardware";
  const from = useLoad(() => api("POST", `/doctor?hardware=${hardware}`, undefined, EXAMINE_MS));
  const [restarting, setRestarting] = useState(false);
  const restart = async () => {
    const question = {
      title: t("Restart the hub?"),
      text: t("It is out of reach for a moment."),
      action: t("Restart"),
    };
    if (await confirm(question)) await api("POST", "/restart").then(() => setRestarting(true));
  };
  const show = ({ findings, text }) => {
    const causes = findings.filter(({ weight }) => weight);
    return html`
      ${
        causes.length
          ? html`<${Section} title=${t("The likeliest cause first")}><${Findings}
            of=${causes} /><//>`
          : html`<${Notice} tone="done">${t("Nothing is wrong.")}<//>`
      }
      <${Fold} title=${t("Also checked")}><${Findings}
        of=${findings.filter(({ weight }) => !weight)} /><//>
      <div class="buttons">
        <${Button} icon="search" onClick=${from.reload}>${t("Check again")}<//>
        ${
          !hardware &&
          html`<${Button} icon="plug" to=${["doctor", "hardware"]}>
            ${t("Check the hardware too")}<//>`
        }
        <${Button} icon="download" onClick=${() => saveAs("doctor.txt", new Blob([text]))}>
          ${t("Save the report")}<//>
      </div>
      <p class="note">
        ${t("The report holds no passwords or keys, so you can send it when you ask for help.")}</p>
    `;
  };
  return html`<${Page} title=${t("Doctor")} parent=${["system"]}>
    ${
      restarting
        ? html`<${Restarting} />`
        : html`
          ${
            safe &&
            html`<${Notice} tone="failed"
                action=${html`<${Button} to=${["plugins"]}>${t("Plugins")}<//>`}>
              ${t("The hub is in safe mode. Switch off the plugin that you suspect, then restart.")}
            <//>`
          }
          <${Loaded} from=${from}>${show}<//>
          <${Button} icon="refresh" onClick=${restart}>${t("Restart the hub")}<//>
        `
    }
  <//>`;
}

export default function Doctor({ path }) {
  return html`<${Examination} key=${path[0] ?? ""} path=${path} />`;
}
