// Small parts that the screens for running the hub share. Their style is in system-parts.css.
import {
  api,
  Button,
  capital,
  html,
  Icon,
  number,
  spaced,
  t,
  toast,
  useAction,
  useRef,
} from "../../kit/index.js";

const DEEPEST = 8;

/** A tag for paths: each value in it is escaped. */
export const path = (parts, ...values) =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
export const saveSetting = (key, value) => api("PUT", "/settings", { key, value });

/** Any data, as text, lists and labelled lines. */
export function Value({ of, depth = 0 }) {
  if (typeof of === "boolean") return of ? t("Yes") : t("No");
  if (typeof of === "number") return Number.isInteger(of) ? String(of) : number(of, 6);
  if (typeof of === "string") return html`<span class="value-text">${of}</span>`;
  if (!Object.keys(of ?? {}).length) return html`<span class="value-none">${t("Nothing")}</span>`;
  if (depth > DEEPEST) return "…";
  const inner = (value) => html`<${Value} of=${value} depth=${depth + 1} />`;
  if (Array.isArray(of))
    return html`<ul class="value-list">${of.map((item) => html`<li>${inner(item)}</li>`)}</ul>`;
  return html`<dl class="value-fields">
    ${Object.entries(of).map(
      ([name, value]) => html`<div><dt>${capital(spaced(name))}</dt><dd>
        ${inner(value)}</dd></div>`,
    )}
  </dl>`;
}

export const Fold = ({ title, open, children }) =>
  html`<details class="fold" open=${open}>
    <summary><span>${title}</span><${Icon} name="down" /></summary>
    <div>${children}</div>
  </details>`;

/** A bar from 0 to `max`. With no `value`, the amount is not known. */
export const Meter = ({ label, value, max }) =>
  value === undefined || !max
    ? html`<div class="meter unknown" role="progressbar" aria-label=${label}><i /></div>`
    : html`<div class="meter" role="progressbar" aria-label=${label}
      aria-valuenow=${Math.min(100, Math.round((100 * value) / max))}>
        <i style=${{ width: `${Math.min(100, (100 * value) / max)}%` }} />
      </div>`;

/** A button that asks for a file. An async `onFile` makes it busy. */
export function FileButton({ onFile, accept, kind = "", children }) {
  const input = useRef();
  const [run, busy] = useAction(onFile);
  const picked = ({ target }) => {
    const [file] = target.files;
    target.value = ""; // so that the same file can be picked again
    if (file) run(file);
  };
  return html`<button type="button" class="button ${kind}" aria-busy=${busy}
    onClick=${() => busy || input.current.click()}>
      <${Icon} name=${busy ? "pending" : "upload"} />${children}
    </button>
    <input ref=${input} type="file" accept=${accept} hidden onChange=${picked} />`;
}

/** Text to take elsewhere. Over plain HTTP a page has no clipboard, only the older command. */
export function Copyable({ text }) {
  const shown = useRef();
  const copy = async () => {
    getSelection()?.selectAllChildren(shown.current);
    const done =
      (await navigator.clipboard?.writeText(text).then(
        () => true,
        () => false,
      )) || document.execCommand("copy");
    toast(done ? t("Copied.") : t("It is selected. Copy it with your device's own menu."));
  };
  return html`<div class="copyable">
    <code ref=${shown}>${text}</code><${Button} icon="copy" label=${t("Copy")} onClick=${copy} />
  </div>`;
}

/** Where a sentence or a command came in. */
export function channelName(channel) {
  const names = {
    webui: t("this page"),
    cli: t("the terminal"),
    voice: t("voice"),
    http: t("another app"),
    mqtt: "MQTT",
    mcp: "MCP",
  };
  return Object.hasOwn(names, channel) ? names[channel] : spaced(channel);
}
