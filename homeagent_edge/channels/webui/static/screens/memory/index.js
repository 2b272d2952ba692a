import {
  ago,
  Button,
  capital,
  Empty,
  html,
  List,
  Loaded,
  may,
  Notice,
  Page,
  plainly,
  Row,
  replace,
  Search,
  Section,
  Segments,
  t,
  toast,
  useEffect,
  useLoad,
  useState,
} from "../../kit/index.js";
import Widgets from "../plugins/widgets.js";
import { joined, path } from "../shared/parts.js";
import { Downloads } from "../system/downloads.js";
import { FactMap } from "./map.js";
import { preview } from "./reader.js";
import {
  Fact,
  forgetAll,
  Note,
  Passage,
  Remember,
  sentence,
  toldBy,
  Upload,
  Write,
} from "./sheets.js";

const TYPING_MS = 250;
const AT_ONCE = 50;
const LISTED = 500; // by the hub
const CHANGES = ["agent_output", "forgotten", "plugins_changed"];

const detail = (item) => joined(capital(ago(item.time)), item.private && t("Only for you"));

function Results({ words, data: { answer, results }, open, reload }) {
  if (!answer && !results.length) {
    const action = html`<${Button} onClick=${() => open(Remember)}>${t("Remember something")}<//>`;
    return html`<${Empty} icon="search" title=${t("Nothing about that")} action=${action}>
      ${t("Try other words, or tell the hub now.")}<//>`;
  }
  const icons = { fact: "memory", turn: "chat" };
  const show = (item) =>
    item.kind === "knowledge"
      ? open(Note, { name: item.id.replace(/#\d+$/, ""), found: item, words })
      : open(item.kind === "fact" ? Fact : Passage, { item, words });
  const row = (item) => html`<${Row} icon=${icons[item.kind] ?? "file"}
    title=${capital(preview(item.content, words))}
    detail=${item.kind === "knowledge" ? item.title : detail(item)} onClick=${() => show(item)} />`;
  const [exact, related] = [true, false].map((wanted) =>
    results.filter((one) => one.exact === wanted),
  );
  return html`${answer && html`<${Notice} tone="done">${answer}<//>`}
    <${List} label=${t("Results")}>${(exact.length ? exact : related).map(row)}<//>
    ${
      exact.length > 0 &&
      related.length > 0 &&
      html`<${Section} title=${t("Less close")}><${List}>${related.map(row)}<//><//>`
    }
    <${Button} kind="danger" onClick=${() => forgetAll(words).then(reload)}>
      ${t("Forget everything about “{words}”", { words })}<//>`;
}

function Facts({ relations, open }) {
  const [limit, setLimit] = useState(AT_ONCE);
  const row = (fact) => {
    const item = { ...fact, content: sentence(fact) };
    return html`<${Row} key=${fact.id} title=${preview(item.content)}
      onClick=${() => open(Fact, { item })}
      detail=${joined(
        toldBy(fact),
        detail(fact),
        fact.confidence < 1 && t("Picked up from a conversation"),
      )} />`;
  };
  return html`<${List} label=${t("Facts")}>${relations.slice(0, limit).map(row)}<//>
    ${
      relations.length > limit &&
      html`<${Button} onClick=${() => setLimit(limit + AT_ONCE)}>
        ${t("Show more")}<//>`
    }`;
}

function Notes({ names, open }) {
  const actions = html`<div class="choices memory-actions">
    <${Button} kind="primary" icon="upload" onClick=${() => open(Upload)}>${t("Upload a file")}<//>
    <${Button} icon="edit" onClick=${() => open(Write)}>${t("Write a note")}<//>
  </div>`;
  if (!names.length) {
    return html`<${Empty} icon="file" title=${t("No notes or manuals yet")}>
      ${t("Give the hub a manual, and it can answer questions from it.")}<//>${actions}`;
  }
  const row = (name) => {
    const [last, ...folders] = name.split("/").reverse();
    return html`<${Row} key=${name} icon="file" title=${capital(last)}
      detail=${capital(folders.reverse().join(" / "))} onClick=${() => open(Note, { name })} />`;
  };
  return html`<${List} label=${t("Notes")}>${names.map(row)}<//>${actions}`;
}

/** Fetching the model is offered only where that is all that is lacking. */
function BetterSearch() {
  const memory = useLoad("/status").data?.memory;
  if (!memory?.search) return null; // its plugin is off
  if (!memory.vectors && !memory.search.includes("models pull"))
    return html`<p class="note">${plainly(memory.search)}</p>`;
  return html`<${Downloads} title=${t("Better search")} fits=${(name) => name === "embeddings"}
      untilReady />`;
}

export default function Memory({ path: [tab = ""] }) {
  const [query, setQuery] = useState("");
  const [words, setWords] = useState("");
  const [sheet, setSheet] = useState(null);
  useEffect(() => {
    const timer = setTimeout(() => setWords(query.trim()), query ? TYPING_MS : 0);
    return () => clearTimeout(timer);
  }, [query]);
  const listing = tab === "notes" ? "/knowledge" : "/memory/graph";
  const from = useLoad(words ? path`/memory/search?q=${words}&limit=30` : listing, CHANGES);
  const open = (Part, props) => setSheet({ Part, props });
  const done = (text) => {
    setSheet(null);
    toast(text);
    return from.reload();
  };
  const show = (data) => {
    if (words)
      return html`<${Results} words=${words} data=${data} open=${open} reload=${from.reload} />`;
    if (tab === "notes") return html`<${Notes} names=${data.names} open=${open} />`;
    if (data.relations.length)
      return html`<${tab === "map" ? FactMap : Facts} relations=${data.relations} open=${open} />`;
    const action = html`<${Button} kind="primary" onClick=${() => open(Remember)}>
      ${t("Tell it something")}<//>`;
    return html`<${Empty} icon="memory" title=${t("Nothing remembered yet")} action=${action}>
      ${t("Say “remember the spare key is in the shed”, and later ask where it is.")}
    <//>`;
  };
  const actions = html`<${Button} icon="plus" label=${t("Remember something")}
    onClick=${() => open(Remember)} />`;
  return html`<${Page} title=${t("Memory")} parent=${["more"]} actions=${actions}>
    <div class="stack">
      <${Search} label=${t("Search or ask")} value=${query} onValue=${setQuery} />
      ${
        !words &&
        html`<${Segments} label=${t("Kind")} value=${tab}
            onValue=${(next) => replace("memory", next)}
          options=${[["", t("Facts")], ["notes", t("Notes and manuals")], ["map", t("Map")]]} />`
      }
    </div>
    <${Loaded} from=${from}>${show}<//>
    ${
      from.data?.relations?.length >= LISTED &&
      html`<p class="note">
        ${t("These are the latest facts. Search to find older ones.")}</p>`
    }
    ${
      !words &&
      !tab &&
      html`<${Widgets} zone="memory" />
        ${may("owner") && html`<${BetterSearch} />`}`
    }
    ${
      sheet &&
      html`<${sheet.Part} ...${sheet.props} done=${done}
        onClose=${() => setSheet(null)} />`
    }
  <//>`;
}
