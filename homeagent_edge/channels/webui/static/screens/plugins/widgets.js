// What plugins show. It is data, drawn by the page: no plugin's markup or script ever runs here.
import {
  api,
  Button,
  html,
  may,
  plainly,
  pluginTitle,
  t,
  toast,
  useStore,
} from "../../kit/index.js";
import { namesSetting } from "../../lib/plain.js";
import { path, Value } from "../shared/parts.js";

const ZONES = ["memory", "activity", "settings", "system"];
const PRESS_MS = 65_000;

/** A widget for a zone that the page lacks goes on Home, so that it is not lost. */
const zoneOf = ({ zone }) => (ZONES.includes(zone) ? zone : "home");

export function Contribution({
  item: { plugin, id, title, content, actions },
  onClose,
  onSettings,
}) {
  const press = (action) => async () => {
    const { result } = await api(
      "POST",
      path`/plugins/${plugin}/actions/${id}/${action.id}`,
      undefined,
      PRESS_MS,
    );
    if (result && typeof result === "string") toast(result.slice(0, 300));
  };
  const source = pluginTitle(plugin);
  const mended = (line) => (typeof line === "string" && namesSetting(line) ? plainly(line) : line);
  const shown = Array.isArray(content) ? content.map(mended) : mended(content);
  const unset = may("owner") && !onSettings && namesSetting(JSON.stringify(content));
  const buttons = [
    unset && html`<${Button} kind="plain" to=${["plugins", "about", plugin]}>${t("Set it up")}<//>`,
    ...(may("member") ? actions : []).map(
      (action) =>
        html`<${Button} kind="plain" onClick=${press(action)}>${action.label || action.id}<//>`,
    ),
  ].filter(Boolean);
  return html`<article class="card widget" aria-label=${title || source}>
    <header class="spread">
      <h2>${title || source}</h2>
      <p class="note">
        ${!title || title === source ? t("Plugin") : t("Plugin: {source}", { source })}</p>
      ${onClose && html`<${Button} icon="close" label=${t("Dismiss")} onClick=${onClose} />`}
    </header>
    ${
      content !== "" &&
      html`<div class="widget-content" tabindex="0"><${Value} of=${shown} />
      </div>`
    }
    ${buttons.length > 0 && html`<div class="buttons">${buttons}</div>`}
  </article>`;
}

/** Those of a `zone`, or of one `plugin`. */
export default function Widgets({ zone, plugin }) {
  const widgets = useStore((state) => state.ui.widgets);
  const shown = widgets.filter((widget) =>
    plugin ? widget.plugin === plugin : zoneOf(widget) === zone,
  );
  return (
    shown.length > 0 &&
    html`<div class="widgets ${zone === "home" ? "in-a-row" : ""}">
      ${shown.map(
        (item) => html`<${Contribution} key="${item.plugin} ${item.id}" item=${item}
          onSettings=${Boolean(plugin)} />`,
      )}</div>`
  );
}
