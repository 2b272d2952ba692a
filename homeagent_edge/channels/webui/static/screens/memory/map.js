// The graph of facts: each thing with a branch to all that it is tied to. A tap follows a branch.
import { Button, html, spaced, t, useState } from "../../kit/index.js";

const AT_ONCE = 30;

const tie = (relation) =>
  ({ location: t("place"), name: t("called"), is: t("is") })[relation] ?? spaced(relation);

function branches(relations, focus) {
  const things = new Map();
  const add = (name, branch) => things.set(name, [...(things.get(name) ?? []), branch]);
  for (const { source_name: source, target_name: target, relation_type: type, id } of relations) {
    add(source, { id, words: tie(type), to: target });
  }
  const all = [...things].sort((a, b) => b[1].length - a[1].length);
  if (!focus) return all;
  const reached = (things.get(focus) ?? []).map(({ to }) => to);
  const leadingHere = all
    .map(([name, own]) => [name, own.filter(({ to }) => to === focus)])
    .filter(([name, own]) => name !== focus && own.length);
  const onward = all.filter(
    ([name]) =>
      name !== focus && reached.includes(name) && !leadingHere.some(([other]) => other === name),
  );
  return [...all.filter(([name]) => name === focus), ...leadingHere, ...onward];
}

export function FactMap({ relations }) {
  const [focus, setFocus] = useState("");
  const [limit, setLimit] = useState(AT_ONCE);
  const things = branches(relations, focus);
  const node = (name, kind) => html`<button class="map-node ${kind}" aria-pressed=${name === focus}
    onClick=${() => setFocus(name === focus ? "" : name)}><span>${name}</span></button>`;
  return html`<p class="spread lede map-lede">
      ${focus ? t("Around “{focus}”", { focus }) : t("Tap a thing to see what it is tied to.")}
      ${focus && html`<${Button} kind="plain" onClick=${() => setFocus("")}>${t("Show all")}<//>`}
    </p>
    <ul class="card map" aria-label=${t("Map")}>
      ${things.slice(0, limit).map(
        ([name, own]) => html`<li key=${name}>
          ${node(name, "from")}
          <ul>${own.map(
            ({ id, words, to }) => html`<li key=${id}><span class="map-tie">${words}
            </span>${node(to, "")}</li>`,
          )}</ul>
        </li>`,
      )}
    </ul>
    ${
      things.length > limit &&
      html`<${Button} onClick=${() => setLimit(limit + AT_ONCE)}>
        ${t("Show more")}<//>`
    }`;
}
