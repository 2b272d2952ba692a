// A note or a manual, a page at a time, open where a search found something.
import { Button, html, t, useEffect, useMemo, useRef, useState } from "../../kit/index.js";

export const PAGE_LETTERS = 20_000;
const PREVIEW_LETTERS = 160;
const LEAD_LETTERS = 40;

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Matches any word that was searched for, but for the shortest ones. */
function pattern(words) {
  const all = words.match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = all.filter((word) => word.length > 3 || /[\d\P{ASCII}]/u.test(word));
  return new RegExp(`(${(telling.length ? telling : all).join("|") || "(?!)"})`, "giu");
}

/** The part of a long text that holds the words. */
export function preview(text, words = "") {
  const found = text.search(pattern(words));
  const from = found < PREVIEW_LETTERS - LEAD_LETTERS ? 0 : found - LEAD_LETTERS;
  const part = text.slice(from, from + PREVIEW_LETTERS);
  return `${from ? "…" : ""}${part}${text.length > from + PREVIEW_LETTERS ? "…" : ""}`;
}

/** A PDF's own pages, or else parts that end with a line. */
function pagesOf(content) {
  if (content.includes("\f")) return content.replace(/\f$/, "").split("\f");
  return (
    content.match(new RegExp(`[^]{1,${PAGE_LETTERS}}(?:\\n|$)|[^]{1,${PAGE_LETTERS}}`, "g")) ?? [""]
  );
}

/** `[page, letter]` of a search result. The hub has joined its lines, so any spacing will do. */
function locate(pages, { title = "", content = "" } = {}) {
  const start = new RegExp(content.split(/\s+/).slice(0, 12).map(escaped).join("\\s*"));
  const numbered = Number(title.match(/, page (\d+)$/)?.[1]) - 1;
  const page =
    numbered in pages
      ? numbered
      : Math.max(
          0,
          pages.findIndex((one) => start.test(one)),
        );
  return [page, Math.max(0, pages[page].search(start))];
}

/** `found` is the search result to open at, and `words` are marked. */
export function Reader({ content, found, words = "" }) {
  const pages = useMemo(() => pagesOf(content), [content]);
  const [[page, letter], turnTo] = useState(() => locate(pages, found));
  const [box, passage] = [useRef(), useRef()];
  useEffect(() => {
    box.current.scrollTo(0, 0);
    const target = passage.current.querySelector("mark") ?? (letter > 0 && passage.current);
    if (target) target.scrollIntoView({ block: target === passage.current ? "start" : "center" });
  }, [page]);
  const marked = (text) =>
    text
      .split(pattern(words))
      .map((part, index) => (index % 2 ? html`<mark>${part}</mark>` : part));
  const text = pages[page] ?? "";
  return html`
    <p class="memory-text" tabindex="0" ref=${box}>${marked(text.slice(0, letter))}<span
      ref=${passage}>${marked(text.slice(letter))}</span></p>
    ${
      pages.length > 1 &&
      html`<div class="memory-pages">
        <${Button} icon="left" label=${t("Previous page")} disabled=${page === 0}
          onClick=${() => turnTo([page - 1, 0])} />
        <p role="status">${t("Page {n} of {all}", { n: page + 1, all: pages.length })}</p>
        <${Button} icon="right" label=${t("Next page")} disabled=${page === pages.length - 1}
          onClick=${() => turnTo([page + 1, 0])} />
      </div>`
    }
  `;
}
