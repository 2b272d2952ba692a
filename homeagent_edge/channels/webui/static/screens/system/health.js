import {
  api,
  Button,
  capital,
  html,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  Section,
  t,
  useLoad,
  useStore,
  when,
} from "../../kit/index.js";
import Notices from "../shared/notices.js";

/** `[title, what to do if it fails, where]` */
const checks = () => ({
  database: [t("Saved data"), t("Restart the hub. If this stays, restore a backup.")],
  disk: [t("Storage"), t("Keep less history, or use a larger card."), ["settings", "history"]],
  plugins: [t("Plugins"), t("Open the plugin to see why."), ["plugins"]],
  tools: [t("Tools"), t("Check the plugin that had them."), ["plugins"]],
  devices: [t("Devices"), "", ["home"]],
});

function Check({ name, ok, detail }) {
  const [title, advice = "", to] = checks()[name] ?? [capital(name)];
  const well = name === "database" ? t("All of it can be read.") : detail;
  return html`<${Row} icon=${ok ? "done" : "unconfirmed"} tone=${ok ? "done" : "failed"}
    title=${title}
    detail=${ok ? well : `${detail} ${advice}`} to=${ok ? undefined : to} />`;
}

export function Health() {
  const notices = useStore((state) => state.status.notices).filter(
    ({ plugin }) => plugin !== "healthcheck",
  );
  const from = useLoad("/healthcheck", ["plugins_changed", "device_available"]);
  const accept = html`<${Button}
    onClick=${() => api("POST", "/healthcheck/acknowledge").then(from.reload)}>${t("Got it")}<//>`;
  const show = (report) => html`
    <${Section} title=${t("Self-check")}
      note=${t("Checked {when}. The hub checks itself every half hour.", {
        when: when(report.checked_at),
      })}>
      <${List}>${report.checks.map((check) => html`<${Check} ...${check} />`)}<//>
    <//>
    ${
      Object.keys(report.vanished).length > 0 &&
      html`<${Notice} action=${accept}>
        ${t("If those tools are gone on purpose, the hub can stop asking.")}<//>`
    }
    <${Button} icon="refresh" onClick=${from.reload}>${t("Check again")}<//>`;
  return html`<${Page} title=${t("Health")} parent=${["system"]}>
    ${
      notices.length > 0 &&
      html`<${Section} title=${t("Needs a look")}><div class="stack">
        <${Notices} notices=${notices} /></div><//>`
    }
    <${Loaded} from=${from}>${show}<//>
    <${List}><${Row} icon="search" title=${t("Doctor")} to=${["doctor"]}
      detail=${t("Looks deeper, and says what to try first")} /><//>
  <//>`;
}
