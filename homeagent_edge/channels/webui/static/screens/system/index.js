import {
  ago,
  html,
  List,
  number,
  Page,
  plural,
  Row,
  Section,
  t,
  useLoad,
  useStore,
} from "../../kit/index.js";
import { UpkeepRows } from "../backups/rows.js";
import Widgets from "../plugins/widgets.js";
import { Health } from "./health.js";
import { Models } from "./models.js";
import { People } from "./people.js";
import { Voice } from "./voice.js";

const PARTS = new Map([
  ["health", Health],
  ["people", People],
  ["models", Models],
  ["voice", Voice],
]);

function Overview() {
  const { notices, version, startedAt } = useStore((state) => state.status);
  const { sources } = useLoad("/models/sources").data ?? {};
  const usage = useLoad("/models/usage").data;
  const https = useLoad("/https", ["settings_changed"]).data;
  const health = notices.length
    ? plural(notices.length, "{n} thing needs a look", "{n} things need a look")
    : t("All is well");
  const models = sources?.length
    ? t("{n} tokens used today", { n: number(usage?.all_tokens_today ?? 0) })
    : t("Optional, for what the hub cannot answer itself");
  return html`<${Page} title=${t("System")} parent=${["more"]}>
    <${List}>
      <${Row} icon=${notices.length ? "unconfirmed" : "done"}
        tone=${notices.length ? "waiting" : "done"} title=${t("Health")} detail=${health}
        to=${["system", "health"]} />
    <//>
    <${Widgets} zone="system" />
    <${Section} title=${t("Who gets in")}>
      <${List}>
        <${Row} icon="person" title=${t("People and the PIN")}
          detail=${t("Owners, members and guests")} to=${["system", "people"]} />
        <${Row} icon="key" title=${t("Keys")} detail=${t("For scripts and other apps")}
          to=${["keys"]} />
        <${Row} icon="shield" title=${t("Secure connection")}
          detail=${t("Phones need it for the microphone")}
          value=${https && (https.enabled ? t("On") : t("Off"))} to=${["https"]} />
      <//>
    <//>
    <${Section} title=${t("Understanding and speaking")}>
      <${List}>
        <${Row} icon="scene" title=${t("Language models")} detail=${models}
          to=${["system", "models"]} />
        <${Row} icon="microphone" title=${t("Voice")}
          detail=${t("Microphones, speakers and their rooms")} to=${["system", "voice"]} />
      <//>
    <//>
    <${UpkeepRows} />
    <p class="note">
      HomeAgent Edge ${version} · ${startedAt && t("started {ago}", { ago: ago(startedAt) })}</p>
  <//>`;
}

export default function System({ path: [part] }) {
  return html`<${PARTS.get(part) ?? Overview} />`;
}
