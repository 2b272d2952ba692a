// Tabs on a phone, with the rest under More. On a desktop, a rail of everything.
import { href, html, Icon, List, Page, Row, Tag, t, useStore } from "../kit/index.js";
import { screens } from "../lib/screens.js";

const GROUPS = ["household", "hub", "you"];

export function Menu({ current }) {
  const entries = screens().filter(({ name, place }) => place || name === "more");
  const underMore = !entries.some(({ name, place }) => name === current && place === "tab");
  const link = ({ name, title, icon, place }) => {
    const here = name === current || (name === "more" && underMore);
    return html`<a class="in-${place ?? "more"}" href=${href(name)}
      aria-current=${here ? "page" : null}>
      <${Icon} name=${icon} />${title}
    </a>`;
  };
  return html`<nav aria-label=${t("Pages")}>
    <p class="brand"><img src="/icon.svg" alt="" width="28" height="28" />HomeAgent</p>
    ${entries.map(link)}
  </nav>`;
}

export function Simulated() {
  return (
    useStore((state) => state.status.demo) && html`<${Tag} tone="done">${t("Simulated home")}<//>`
  );
}

export function More() {
  const groups = GROUPS.map((group) => screens().filter(({ place }) => place === group));
  const row = ({ name, title, icon }) => html`<${Row} icon=${icon} title=${title} to=${[name]} />`;
  return html`<${Page} title=${t("More")}>
    ${groups.map((group) => group.length > 0 && html`<${List}>${group.map(row)}<//>`)}
  <//>`;
}
