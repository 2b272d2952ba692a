// History as a spreadsheet. It is a plain link, so the browser streams a file of any size.
import { Button, Field, html, Icon, Sheet, t, useState, useStore } from "../../kit/index.js";
import { withRoom } from "../../lib/words.js";

/** `query` is `{start, device?, property?}`. */
export function ExportLink({ query, kind = "", children }) {
  return html`<a class="button ${kind}" download
    href="/api/v1/history/export.csv?${new URLSearchParams(query)}">
    <${Icon} name="download" />${children}</a>`;
}

function Choices() {
  const devices = [...(useStore((state) => state.devices)?.values() ?? [])];
  const [device, setDevice] = useState("");
  const [start, setStart] = useState("-7d");
  const names = devices
    .map((one) => [one.id, withRoom(one)])
    .sort((a, b) => a[1].localeCompare(b[1]));
  const spans = [
    ["-24h", t("The last day")],
    ["-7d", t("The last week")],
    ["-30d", t("The last month")],
    ["-365d", t("The last year")],
    ["0", t("All that is kept")],
  ];
  return html`<div class="form">
    <${Field} label=${t("Device")} options=${[["", t("The whole home")], ...names]} value=${device}
      onValue=${setDevice} />
    <${Field} label=${t("Time span")} options=${spans} value=${start} onValue=${setStart}
      hint=${t("Each reading is a line of a CSV file, which any spreadsheet opens.")} />
    <${ExportLink} kind="primary" query=${{ device, start }}>${t("Download")}<//>
  </div>`;
}

export function ExportHistory() {
  const kept = useStore((state) => state.status.screens?.some(({ name }) => name === "energy"));
  const [open, setOpen] = useState(false);
  return html`
    ${kept && html`<${Button} icon="download" label=${t("Export history")} onClick=${() => setOpen(true)} />`}
    ${open && html`<${Sheet} title=${t("Export history")} onClose=${() => setOpen(false)}><${Choices} /><//>`}
  `;
}
