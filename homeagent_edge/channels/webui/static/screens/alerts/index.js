import {
  api,
  Button,
  Empty,
  html,
  List,
  Loaded,
  may,
  Page,
  plainly,
  Row,
  replace,
  Segments,
  t,
  useLoad,
  when,
} from "../../kit/index.js";
import { joined } from "../shared/parts.js";
import { Setup } from "./setup.js";

function deliveryWords({ to, status, problem }) {
  const words = {
    sent: t("Sent to {to}", { to }),
    held: t("Waits for quiet hours to end: {to}", { to }),
    waiting: t("Still trying {to}", { to }),
    failed: t("Did not reach {to}", { to }),
    withdrawn: t("No longer sent to {to}", { to }),
  }[status];
  return problem ? `${words} (${plainly(problem)})` : words;
}

function Alert({ id, at, title, text, urgency, deliveries, answered_by: name }) {
  const stuck = deliveries.some(({ problem }) => problem);
  const detail = joined(
    when(at),
    title,
    ...deliveries.map(deliveryWords),
    !deliveries.length && may("member") && t("Only on the page"),
    name && t("Answered: {name}", { name }),
  );
  const emergency = urgency === "emergency";
  return html`<${Row} key=${id} icon=${emergency ? "siren" : stuck ? "failed" : "bell"}
    tone=${emergency || stuck ? "failed" : "pending"} title=${text} detail=${detail} />`;
}

function Latest() {
  const from = useLoad("/alerts", ["alerts_changed"]);
  const seen = () => api("POST", "/alerts/seen", {}).then(from.reload);
  const show = ({ alerts }) =>
    alerts.length
      ? html`${alerts.some((it) => it.unread) && html`<${Button} onClick=${seen}>${t("Dismiss all from Home")}<//>`}
          <div class="alert-history"><${List} label=${t("Latest alerts")}>${alerts.map(Alert)}<//></div>`
      : html`<${Empty} icon="bell" title=${t("No alerts yet")}>
          ${t("Reminders, messages from rules, and warnings of smoke or a leak are kept here.")}<//>`;
  return html`<${Loaded} from=${from}>${show}<//>`;
}

export default function Alerts({ path: [tab = ""] }) {
  return html`<${Page} title=${t("Alerts")} parent=${["more"]}>
    <${Segments} label=${t("Show")} value=${tab} onValue=${(next) => replace("alerts", next)}
      options=${[["", t("Where they go")], ["latest", t("Latest")]]} />
    ${tab === "latest" ? html`<${Latest} />` : html`<${Setup} />`}
  <//>`;
}
