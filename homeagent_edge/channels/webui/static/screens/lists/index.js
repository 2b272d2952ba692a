import {
  api,
  Button,
  capital,
  confirm,
  Empty,
  Field,
  Form,
  html,
  Icon,
  List,
  Loaded,
  may,
  Notice,
  Page,
  replace,
  Section,
  Segments,
  Sheet,
  singleTap,
  t,
  toast,
  useAction,
  useDraft,
  useEffect,
  useLoad,
  useRef,
  useState,
} from "../../kit/index.js";

const MAX_AT_ONCE = 100;

const listPath = (name) => `/lists/${encodeURIComponent(name)}`;
const add = (name, items) => api("POST", `${listPath(name)}/items`, { items });
const titleOf = (name) =>
  name === "shopping" ? t("Shopping") : name === "to-do" ? t("To do") : capital(name);

/** Removing is one tap, so it can be taken back. */
function offerUndo(text, name, items) {
  const run = async () => {
    for (let from = 0; from < items.length; from += MAX_AT_ONCE) {
      const some = items.slice(from, from + MAX_AT_ONCE);
      const list = await add(
        name,
        some.map((item) => item.text),
      );
      const ticked = list.items.filter((item) =>
        some.some((old) => old.done && old.text === item.text),
      );
      for (const { id } of ticked)
        await api("PATCH", `${listPath(name)}/items/${id}`, { done: true });
    }
  };
  toast(text, { label: t("Undo"), run });
}

function Item({ list, item, reload, added }) {
  const row = useRef();
  useEffect(() => void (added && row.current.scrollIntoView({ block: "nearest" })), [added]);
  const path = `${listPath(list)}/items/${encodeURIComponent(item.id)}`;
  const [tick, busy] = useAction(() => api("PATCH", path, { done: !item.done }).then(reload));
  const remove = async () => {
    await api("DELETE", path);
    offerUndo(t("Removed {item}.", { item: item.text }), list, [item]);
    await reload();
  };
  return html`<li class="row list-item" ref=${row}>
    <button type="button" class="row-body" role="checkbox" aria-checked=${Boolean(item.done)}
      aria-busy=${busy} onClick=${singleTap(tick)}>
      <span class="list-tick">
        ${(busy || item.done) && html`<${Icon} name=${busy ? "pending" : "done"} />`}</span>
      <span class="row-text">${item.text}</span>
    </button>
    ${
      may("member") &&
      html`<${Button} kind="plain" icon="close"
        label=${t("Remove {item}", { item: item.text })} onClick=${singleTap(remove)} />`
    }
  </li>`;
}

function Adder({ list, reload, onAdded }) {
  const [typed, setTyped] = useDraft(`item for ${list}`, "");
  const [failed, setFailed] = useDraft(`not added to ${list}`, []);
  const send = async (text) => {
    try {
      const { items } = await add(list, [text]);
      await reload();
      const alike = (item) => item.text.toLowerCase() === text.toLowerCase();
      onAdded({ id: (items.find(alike) ?? items.at(-1))?.id });
      setFailed((all) => all.filter((one) => one !== text));
    } catch (error) {
      setFailed((all) => [...new Set([...all, text])]);
      toast(`${t("Could not add {item}.", { item: text })} ${error.message}`);
    }
  };
  // The field is free at once for the next item.
  const submit = (event) => {
    event.preventDefault();
    const input = event.target.elements.text;
    const text = input.value.trim();
    if (!text) return input.focus();
    input.value = "";
    setTyped("");
    send(text);
  };
  const retry = (text) => html`<${Notice} key=${text}
    action=${html`<${Button} onClick=${() => send(text)}>${t("Try again")}<//>
      <${Button} kind="plain" icon="close" label=${t("Do not add {item}", { item: text })}
        onClick=${singleTap(() => setFailed(failed.filter((one) => one !== text)))} />`}>
    ${t("Not added: {item}", { item: text })}
  <//>`;
  return html`${failed.map(retry)}<form class="list-adder" onSubmit=${submit}>
    <input name="text" aria-label=${t("Add an item")} placeholder=${t("Add an item")}
      maxlength="100" autocomplete="off" enterkeyhint="enter" value=${typed}
      onInput=${({ target }) => setTyped(target.value)} />
    <button class="round primary" aria-label=${t("Add")}><${Icon} name="plus" /></button>
  </form>`;
}

function OneList({ list: { name, items = [] }, reload }) {
  const [open, done] = [false, true].map((state) =>
    items.filter((item) => Boolean(item.done) === state),
  );
  const [added, setAdded] = useState(null);
  const rows = (some) =>
    some.map(
      (item) => html`<${Item} key=${item.id} list=${name} item=${item} reload=${reload}
      added=${added?.id === item.id && added} />`,
    );
  const clear = async (doneOnly) => {
    const question = {
      title: t("Empty this list?"),
      text: t("Everything on it is removed."),
      action: t("Empty it"),
      danger: true,
    };
    if (!doneOnly && !(await confirm(question))) return;
    const { removed } = await api("DELETE", `${listPath(name)}?done_only=${doneOnly}`);
    offerUndo(doneOnly ? t("Cleared what was ticked.") : t("The list is empty."), name, removed);
    await reload();
  };
  const clearer =
    may("member") &&
    html`<${Button} kind="plain" onClick=${singleTap(() => clear(true))}>${t("Clear")}<//>`;
  return html`
    ${
      !items.length &&
      html`<${Empty} icon="list" title=${t("Nothing on this list")}>
        ${t("Add something below, or tell the hub: “add milk to the shopping list”.")}
      <//>`
    }
    <${List} label=${titleOf(name)}>${rows(open)}<//>
    ${
      done.length > 0 &&
      html`<${Section} title=${t("Ticked off")} actions=${clearer}><${List}
        label=${t("Ticked off")}>${rows(done)}<//><//>`
    }
    ${
      may("member") &&
      open.length > 1 &&
      html`<${Button} kind="plain" onClick=${() => clear(false)}>${t("Empty this list")}<//>`
    }
    <${Adder} list=${name} reload=${reload} onAdded=${setAdded} />
  `;
}

function NewList({ reload, onClose }) {
  const submit = async ({ name, item }) => {
    const list = await add(name, [item]);
    await reload();
    replace("lists", list.name);
    onClose();
  };
  return html`<${Sheet} title=${t("New list")} onClose=${onClose}>
    <${Form} submit=${submit} label=${t("Make the list")}>
      <${Field} label=${t("Name")} name="name" maxlength="100" required />
      <${Field} label=${t("First item")} name="item" maxlength="100" required
        hint=${t("The list goes away when it is empty.")} />
    <//>
  <//>`;
}

export default function Lists({ path: [name] }) {
  const lists = useLoad("/lists", ["lists_changed"]);
  const [making, make] = useState(false);
  const draw = (data) => {
    // The hub drops a list that is empty, but it stays here for as long as it is open.
    const emptied = name && !data.lists.some((one) => one.name === name);
    const all = emptied ? [...data.lists, { name }] : data.lists;
    const list = all.find((one) => one.name === name) ?? all[0];
    return html`
      <${Segments} label=${t("Lists")} value=${list.name}
        onValue=${(picked) => replace("lists", picked)}
        options=${all.map((one) => [one.name, titleOf(one.name)])} />
      <${OneList} key=${list.name} list=${list} reload=${lists.reload} />
    `;
  };
  const actions =
    lists.data && html`<${Button} kind="plain" onClick=${() => make(true)}>${t("New list")}<//>`;
  return html`<${Page} title=${t("Lists")} actions=${actions}>
    <${Loaded} from=${lists}>${draw}<//>
    ${making && html`<${NewList} reload=${lists.reload} onClose=${() => make(false)} />`}
  <//>`;
}
