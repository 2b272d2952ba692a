// Adding to memory, correcting it, and making it forget.
import {
  api,
  Button,
  capital,
  confirm,
  Field,
  Form,
  html,
  Loaded,
  Sheet,
  t,
  toast,
  useLoad,
  useState,
  when,
} from "../../kit/index.js";
import { joined, path } from "../shared/parts.js";
import { PAGE_LETTERS, Reader } from "./reader.js";

const SLOW_MS = 600_000;
const MAX_BYTES = 32 * 1024 * 1024;

export const sentence = (fact) =>
  capital(
    fact.sentence_text ||
      `${fact.source_name} · ${fact.relation_type.replaceAll("_", " ")} · ${fact.target_name}`,
  );

const OnlyMe = ({ checked }) =>
  html`<${Field} type="checkbox" name="own" defaultChecked=${checked} label=${t("Only for me")}
    hint=${t("Otherwise the whole household can ask about it.")} />`;

export const toldBy = ({ speaker }) => speaker && t("Told by {name}", { name: speaker });

const about = (item) =>
  joined(toldBy(item), capital(when(item.time)), item.private && t("Only for you"));

function Forget({ text, erase, done }) {
  const forget = async () => {
    if (!(await confirm({ title: t("Forget this?"), text, action: t("Forget"), danger: true })))
      return;
    await erase();
    done(t("Forgotten."));
  };
  return html`<${Button} kind="danger" onClick=${forget}>${t("Forget this")}<//>`;
}

export function Remember({ done, onClose }) {
  const keep = async ({ text, own }) =>
    done((await api("POST", "/memory/facts", { text, private: Boolean(own) })).response);
  return html`<${Sheet} title=${t("Remember something")} onClose=${onClose}>
    <${Form} submit=${keep} label=${t("Remember")}>
      <${Field} label=${t("What to remember")} name="text" type="textarea"
        placeholder=${t("The spare key is in the shed")} required />
      <${OnlyMe} />
    <//>
  <//>`;
}

/** `item` is `{id, content, time, private}`. */
export function Fact({ item, done, onClose }) {
  const own = path`/memory/facts/${item.id}`;
  const correct = async ({ text, own: onlyMe }) => {
    const switched = Boolean(onlyMe) !== Boolean(item.private);
    if (text === item.content && !switched) return onClose();
    const saved = await api("PUT", own, { text, private: switched ? Boolean(onlyMe) : undefined });
    done(saved.private && !item.private ? t("Saved, only for you.") : t("Corrected."));
  };
  return html`<${Sheet} title=${t("Correct or forget")} onClose=${onClose}>
    <${Form} submit=${correct}>
      <${Field} label=${t("What the hub knows")} name="text" type="textarea"
        defaultValue=${item.content} hint=${about(item)} required />
      <${OnlyMe} checked=${item.private} />
    <//>
    <${Forget} erase=${() => api("DELETE", own, undefined, SLOW_MS)} done=${done}
      text=${t(
        "It is erased for good, with its earlier versions and the conversations that hold it.",
      )} />
  <//>`;
}

export function Passage({ item, words, done, onClose }) {
  return html`<${Sheet}
    title=${item.kind === "turn" ? t("From a conversation") : item.title || t("Document")}
    onClose=${onClose}>
    <p class="note">${about(item)}</p>
    <${Reader} content=${item.content} words=${words} />
    <${Forget} erase=${() => api("DELETE", path`/documents/${item.id}`, undefined, SLOW_MS)}
      done=${done} text=${t("It is erased for good.")} />
  <//>`;
}

export function Note({ name, found, words, done, onClose }) {
  const own = path`/knowledge?name=${name}`;
  const [editing, edit] = useState(false);
  const show = (note) => {
    const long = note.content.length > PAGE_LETTERS;
    const media = note.media.map(({ digest }) => ({ digest }));
    const save = ({ content }) =>
      api("POST", "/knowledge", { name, content, media, private: note.private }, SLOW_MS).then(() =>
        done(t("Saved.")),
      );
    if (editing)
      return html`<${Form} submit=${save}><${Field} label=${t("Text")} name="content"
        type="textarea" rows="10" defaultValue=${note.content} required /><//>`;
    return html`<p class="note">${about(note)}</p>
      <${Reader} content=${note.content} found=${found} words=${words} />
      <div class="choices">
        ${!long && html`<${Button} onClick=${() => edit(true)}>${t("Edit")}<//>`}
        <${Forget} erase=${() => api("DELETE", own, undefined, SLOW_MS)} done=${done}
          text=${t("It is erased for good.")} />
      </div>`;
  };
  return html`<${Sheet} title=${capital(name.split("/").at(-1))} onClose=${onClose}><${Loaded}
    from=${useLoad(own)}>${show}<//><//>`;
}

async function mayTake(name) {
  const { names } = await api("GET", "/knowledge");
  if (!names.some((known) => known.toLowerCase() === name.toLowerCase())) return true;
  return confirm({
    title: t("Replace {name}?", { name }),
    text: t("There is one of that name already."),
    action: t("Replace"),
    danger: true,
  });
}

export function Write({ done, onClose }) {
  const save = async ({ name, content, own }) => {
    if (!(await mayTake(name.trim()))) return;
    await api("POST", "/knowledge", { name, content, private: Boolean(own) }, SLOW_MS);
    done(t("Saved."));
  };
  return html`<${Sheet} title=${t("Write a note")} onClose=${onClose}>
    <${Form} submit=${save}>
      <${Field} label=${t("Name")} name="name" autocomplete="off" required />
      <${Field} label=${t("Text")} name="content" type="textarea" rows="6" required />
      <${OnlyMe} />
    <//>
  <//>`;
}

export function Upload({ done, onClose }) {
  const [unreadable, setUnreadable] = useState(false);
  const charsets = [
    ["", t("Choose…")],
    ["cp1252", t("Western European")],
    ["cp1250", t("Central European")],
    ["cp1251", t("Cyrillic")],
    ["cp1253", t("Greek")],
    ["cp1254", t("Turkish")],
    ["gb18030", t("Chinese, simplified")],
    ["big5", t("Chinese, traditional")],
    ["cp932", t("Japanese")],
    ["cp949", t("Korean")],
    ["mac_roman", t("Older Mac")],
  ];
  const upload = async ({ file, own, charset = "" }) => {
    if (file.size > MAX_BYTES)
      throw new Error(t("That file is too large. The hub takes up to 32 MB."));
    if (!(await mayTake(file.name))) return;
    try {
      await api(
        "POST",
        path`/knowledge/upload?name=${file.name}&private=${Boolean(own)}&charset=${charset}`,
        file,
        SLOW_MS,
      );
    } catch (error) {
      if (error.message.includes("character set")) setUnreadable(true);
      throw error;
    }
    done(t("The hub has read {name}. Ask it anything that is in there.", file));
  };
  return html`<${Sheet} title=${t("Upload a file")} onClose=${onClose}>
    <${Form} submit=${upload} label=${t("Upload")}>
      <${Field} label=${t("File")} name="file" type="file" accept=".pdf,.txt,.md,.markdown,text/*"
        required
        hint=${t("A PDF, text or Markdown file, such as the boiler's manual.")} />
      ${
        unreadable &&
        html`<${Field} label=${t("Character set")} name="charset"
          options=${charsets} />`
      }
      <${OnlyMe} />
    <//>
  <//>`;
}

/** Says what would go before anything does. Uploaded files are asked about apart. */
export async function forgetAll(text) {
  const ask = (more) => api("POST", "/memory/forget", { text, ...more }, SLOW_MS);
  const [found, withFiles] = await Promise.all(
    [false, true].map((files) => ask({ preview: true, files })),
  );
  const named = (words, names) => names.length > 0 && t(words, { names: names.join(", ") });
  const warning = [
    t("Erased for good: the conversations with these words."),
    found.facts > 0 && t("Facts, with their earlier versions: {facts}.", found),
    found.documents > 0 && t("Documents: {documents}.", found),
    named("The whole of: {names}.", found.whole_notes),
    named("Sentences in: {names}.", found.cut_notes),
  ];
  const title = t("Forget everything about “{text}”?", { text });
  if (
    !(await confirm({
      title,
      text: warning.filter(Boolean).join(" "),
      action: t("Forget"),
      danger: true,
    }))
  )
    return;
  const inFiles = [
    named(
      "The whole of: {names}.",
      withFiles.whole_notes.filter((name) => !found.whole_notes.includes(name)),
    ),
    named("Sentences in: {names}.", withFiles.cut_files),
  ]
    .filter(Boolean)
    .join(" ");
  const files =
    Boolean(inFiles) &&
    (await confirm({
      title: t("From uploaded files too?"),
      text: inFiles,
      action: t("Forget there too"),
      danger: true,
    }));
  const { deleted, turns } = await ask({ files });
  toast(deleted || turns ? t("Forgotten.") : t("Nothing was erased. Open a result to forget it."));
}
