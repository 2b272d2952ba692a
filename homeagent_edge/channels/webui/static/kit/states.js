// What stands in for content. Each says what to do next.
import { may } from "../lib/screens.js";
import { t } from "../lib/text.js";
import { html } from "../lib/ui.js";
import { Button } from "./forms.js";
import { Icon } from "./icon.js";

export function Empty({ icon, title, action, children }) {
  return html`<div class="empty">
    ${icon && html`<${Icon} name=${icon} />`}
    <h2>${title}</h2>
    ${children && html`<p>${children}</p>`} ${action}
  </div>`;
}

export const Loading = ({ children }) =>
  html`<p class="loading" role="status"><${Icon} name="pending" />${children ?? t("Loading…")}</p>`;

export function Failure({ error, title, retry }) {
  const offline = error.status === 0;
  const off = error.status === 503;
  const action = html`<div class="buttons">
    ${retry && html`<${Button} onClick=${retry}>${t("Try again")}<//>`}
    ${
      off &&
      may("owner") &&
      html`<${Button} to=${["plugins"]}>
        ${t("See which plugins are off")}<//>`
    }
  </div>`;
  const heading = title ?? (offline ? t("The hub is out of reach") : t("This cannot be shown"));
  return html`<${Empty} icon=${offline ? "offline" : "unconfirmed"} title=${heading}
    action=${action}>
    ${error.message}
  <//>`;
}

/** Draws `children(data)` once `from`, a result of `useLoad`, has some. */
export function Loaded({ from: { data, error, reload }, children }) {
  if (error) return html`<${Failure} error=${error} retry=${reload} />`;
  return data === undefined ? html`<${Loading} />` : children(data);
}
