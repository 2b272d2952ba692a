// The alerts that this person has not seen yet, at the top of Home.
import { api, Button, html, Notice, plural, singleTap, t, when } from "../kit/index.js";
import { useAlerts } from "./ringing.js";

const SHOWN = 3;

export function Unread() {
  const { data, reload } = useAlerts();
  const unread = data?.alerts.filter((alert) => alert.unread) ?? [];
  const card = ({ id, title, text, at }) => {
    const seen = singleTap(() => api("POST", "/alerts/seen", { id }).then(reload));
    const action = html`<${Button} onClick=${seen}>${t("Dismiss")}<//>`;
    return html`<${Notice} key=${id} tone="pending" action=${action}>
      ${title && html`<strong>${title}: </strong>`}${text} <small>${when(at)}</small><//>`;
  };
  const more = unread.length - SHOWN;
  return html`${unread.slice(0, SHOWN).map(card)}
    ${more > 0 && html`<${Button} to=${["alerts", "latest"]}>${plural(more, "{n} more alert", "{n} more alerts")}<//>`}`;
}
