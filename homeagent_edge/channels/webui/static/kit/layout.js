import { back, href } from "../lib/route.js";
import { t } from "../lib/text.js";
import { html, useLayoutEffect, useRef } from "../lib/ui.js";
import { Icon } from "./icon.js";

/** A screen's frame. `parent` is the route that its back arrow falls back on, such as ["rules"]. */
export function Page({ title, parent, actions, wide, children }) {
  const page = useRef();
  useLayoutEffect(() => void page.current.closest(".screen")?.scrollTo(0, 0), [title]);
  return html`<div ref=${page} class="page ${wide ? "wide" : ""}">
    <header>
      ${
        parent &&
        html`<button class="round plain back to-${parent[0]}" aria-label=${t("Back")}
            onClick=${() => back(...parent)}>
          <${Icon} name="left" />
        </button>`
      }
      <h1>${title}</h1>
      ${actions}
    </header>
    ${children}
  </div>`;
}

export function Section({ title, note, actions, children }) {
  return html`<section class="section">
    ${title && html`<header><h2>${title}</h2>${actions}</header>`} ${children}
    ${note && html`<p class="note">${note}</p>`}
  </section>`;
}

export const Card = ({ children }) => html`<div class="card">${children}</div>`;
export const List = ({ label, children }) =>
  html`<ul class="list" aria-label=${label}>${children}</ul>`;

/** A line of a List. With `to` (a route) or `onClick` it can be tapped; children sit at its end. */
export function Row({ icon, title, detail, value, tone, to, onClick, children }) {
  const Body = to ? "a" : onClick ? "button" : "div";
  return html`<li class="row" data-status=${tone}>
    <${Body} class="row-body" type=${onClick && "button"} href=${to && href(...to)}
      onClick=${onClick}>
      ${icon && html`<span class="row-icon"><${Icon} name=${icon} /></span>`}
      <span class="row-text">
        <span class="row-title">${title}</span>
        ${detail && html`<span class="row-detail">${detail}</span>`}
      </span>
      ${value !== undefined && html`<span class="row-value">${value}</span>`}
      ${Body !== "div" && !children && html`<${Icon} name="right" />`}
    <//>
    ${children}
  </li>`;
}

/** A `tone` is "done", "pending", "waiting" or "failed". */
export const Tag = ({ tone = "pending", children }) =>
  html`<span class="tag" data-status=${tone}>${children}</span>`;

export function Notice({ tone = "waiting", action, children }) {
  const icon = { done: "done", pending: "info", waiting: "unconfirmed", failed: "failed" }[tone];
  return html`<div class="notice" data-status=${tone}
    role=${tone === "failed" ? "alert" : "status"}>
    <${Icon} name=${icon} />
    <p>${children}</p>
    ${action}
  </div>`;
}

/** A whole window with no menu, as for signing in. */
export function Gate({ title, children }) {
  return html`<main class="gate">
    <img src="/icon.svg" alt="" width="56" height="56" />
    <h1>${title}</h1>
    ${children}
  </main>`;
}
