// A model's Markdown, drawn as elements. No markup is ever parsed, and no image is fetched.
import { html } from "./ui.js";

// A file that a plugin shares: the only address on the hub that a reply can link to.
const SHARED = /\/api\/v1\/plugins\/[\w-]{1,100}\/shared\/\w[\w.-]{0,200}\w/;
// Each length is bounded, so that no text can make matching slow.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[\\`*_[\]#|])/,
    /`(?<code>[^`\n]{1,500})`/,
    /\*\*(?<strong>\S.{0,500}?)\*\*(?!\*)/,
    /\*(?<em>[^\s*](?:[^*\n]{0,500}[^\s*])?)\*(?!\w)/,
    /\b_(?<under>[^\s_][^_\n]{0,500})_\b/,
    /!?\[(?<words>[^[\]\n]{0,300})\]\((?<target>(?:[^\s()]|\([^\s()]{0,100}\)){1,2000})\)/,
    /(?<bare>https?:\/\/[^\s<>]{0,2000}[^\s<>.,;:!?)"'*])/,
    new RegExp(`(?<file>${SHARED.source})`),
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const FENCE = /^\s*```/;
const HEADING = /^#{1,6} +/;
const QUOTE = /^> ?/;
const ITEM = /^( {0,12})(?:[-*+]|(\d{1,4})[.)]) +/;
const RULE = /^ {0,3}([-*_])\1{2,} *$/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[\s|:-]{3,500}$/;
const DEEPEST = 4;

/** A link always shows the site that it leads to. */
function link(words, target) {
  if (target.match(SHARED)?.[0] === target) {
    return html`<a href=${target} target="_blank" rel="noopener">${target.split("/").at(-1)}</a>`;
  }
  let url;
  try {
    url = new URL(target);
  } catch {
    return words;
  }
  if (!["http:", "https:"].includes(url.protocol)) return words;
  const plain = words === target && !url.username;
  const shown = plain ? target : `${words} (${url.host})`;
  return html`<a href=${url.href} target="_blank" rel="noopener noreferrer">${shown}</a>`;
}

function span({ escaped, code, strong, em, under, words, target, bare, file }) {
  if (code) return html`<code>${code}</code>`;
  if (strong) return html`<strong>${inline(strong)}</strong>`;
  if (em || under) return html`<em>${inline(em ?? under)}</em>`;
  return escaped ?? link(words ?? bare, target ?? bare ?? file);
}

function inline(text) {
  const parts = [];
  let end = 0;
  for (const found of text.matchAll(INLINE)) {
    parts.push(text.slice(end, found.index), span(found.groups));
    end = found.index + found[0].length;
  }
  return [...parts, text.slice(end)];
}

/** Takes lines from the front for as long as they fit. */
function take(lines, fits) {
  const count = lines.findIndex((line, index) => !fits(line, index));
  return lines.splice(0, count < 0 ? lines.length : count);
}

function list(lines, depth) {
  const [, indent, first] = ITEM.exec(lines[0]) ?? [];
  const items = [];
  while (true) {
    const found = ITEM.exec(lines[0] ?? "");
    if (!found || !found[2] !== !first) break;
    const head = lines.shift().slice(found[0].length);
    const inner = take(lines, (line) => !line.trim() || line.startsWith(`${indent}  `));
    const own = inner.map((line) => line.replace(new RegExp(`^ {0,${found[0].length}}`), ""));
    items.push(html`<li>${blocks([head, ...own], depth + 1)}</li>`);
  }
  return first ? html`<ol start=${first}>${items}</ol>` : html`<ul>${items}</ul>`;
}

function table(lines) {
  const [head, , ...body] = take(lines, (line) => line.includes("|"));
  const row = (line, Cell) => {
    const cells = line
      .trim()
      .replace(/^\||\|$/g, "")
      .split("|");
    return html`<tr>${cells.map((cell) => html`<${Cell}>${inline(cell.trim())}<//>`)}</tr>`;
  };
  return html`<table><thead>${row(head, "th")}</thead><tbody>${body.map((line) => row(line, "td"))}
  </tbody></table>`;
}

const startsTable = (lines, at) => lines[at].includes("|") && TABLE_RULE.test(lines[at + 1] ?? "");

function block(lines, depth) {
  const [first] = lines;
  if (FENCE.test(first)) {
    const code = take(lines, (line, index) => !index || !FENCE.test(line)).slice(1);
    lines.shift();
    return html`<pre><code>${code.join("\n")}</code></pre>`;
  }
  if (RULE.test(first)) {
    lines.shift();
    return html`<hr />`;
  }
  if (HEADING.test(first))
    return html`<p><strong>${inline(lines.shift().replace(HEADING, ""))}</strong></p>`;
  if (startsTable(lines, 0)) return table(lines);
  if (depth < DEEPEST && ITEM.test(first)) return list(lines, depth);
  if (depth < DEEPEST && QUOTE.test(first)) {
    const quoted = take(lines, (line) => QUOTE.test(line)).map((line) => line.replace(QUOTE, ""));
    return html`<blockquote>${blocks(quoted, depth + 1)}</blockquote>`;
  }
  const ends = (line, index) =>
    [FENCE, HEADING, QUOTE, ITEM].some((start) => start.test(line)) || startsTable(lines, index);
  return html`<p>
    ${inline(
      take(lines, (line, index) => !index || (line.trim() && !ends(line, index))).join("\n"),
    )}</p>`;
}

function blocks(lines, depth) {
  const drawn = [];
  while (lines.length) {
    if (lines[0].trim()) drawn.push(block(lines, depth));
    else lines.shift();
  }
  return drawn;
}

export const markdown = (text) => blocks(text.split(/\r?\n/), 0);
