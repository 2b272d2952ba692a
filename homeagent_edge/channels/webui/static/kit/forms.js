import { keepDraft, readDraft } from "../lib/drafts.js";
import { useAction } from "../lib/hooks.js";
import { labelled } from "../lib/plain.js";
import { href } from "../lib/route.js";
import { state, toast } from "../lib/store.js";
import { t } from "../lib/text.js";
import { html, useId, useLayoutEffect, useState } from "../lib/ui.js";
import { Icon } from "./icon.js";

/**
 * `kind` is "primary", "danger" or "plain". With no children it is round, and needs a `label`.
 * An async `onClick` makes it busy, and its failure is shown. With `to` it is a link to that route.
 */
export function Button({ kind = "", icon, label, to, onClick, disabled, children, ...more }) {
  const [run, busy] = useAction(onClick);
  const style = `button ${kind} ${children ? "" : "round"}`;
  const face = html`${(busy || icon) && html`<${Icon} name=${busy ? "pending" : icon} />`}
    ${children}`;
  if (to)
    return html`<a class=${style} href=${href(...to)} aria-label=${label} ...${more}>${face}</a>`;
  return html`<button type="button" class=${style} aria-label=${label} aria-busy=${busy}
    disabled=${disabled} onClick=${onClick && run} ...${more}>${face}</button>`;
}

/** Shows `checked` and nothing else, so it moves only once `onChange(wanted)` has taken effect. */
export function Switch({ label, checked, onChange, disabled }) {
  const [run, busy] = useAction(() => onChange(!checked));
  return html`<button type="button" class="switch" role="switch" aria-label=${label}
    aria-checked=${Boolean(checked)} aria-busy=${busy} disabled=${disabled} onClick=${run} />`;
}

/** An option is a value, or `[value, words]`. */
const pairs = (options) =>
  options.map((option) => (Array.isArray(option) ? option : [option, option]));

const MAY_BE_SECRET = /^pin$|pass|code|token|key|secret|env|header|url/i;

/** By draft key: takes the kept text out of the field that is open now. */
const emptiers = new Map();

/** Brings back what was typed into a Form's text field and never saved. Returns whether it did. */
function useKeptText(id, wanted, saved) {
  const [restored, setRestored] = useState(false);
  useLayoutEffect(() => {
    const input = /** @type {HTMLInputElement} */ (
      wanted && state.me && document.getElementById(id)
    );
    if (!input?.form?.matches(".form")) return;
    const { form, name, defaultValue } = input;
    const sheet = input.closest("dialog")?.getAttribute("aria-label");
    const key = JSON.stringify([location.hash, sheet, wanted, name, defaultValue]);
    const draft = readDraft(key);
    if (draft !== undefined) input.value = draft;
    setRestored(draft !== undefined);
    const keep = () => keepDraft(key, input.value === defaultValue ? undefined : input.value);
    const empty = () => {
      input.value = defaultValue;
      setRestored(false);
    };
    let sent;
    const drop = () => {
      setRestored(false);
      if (readDraft(key) !== sent) return; // more was typed since
      keepDraft(key, undefined);
      if (emptiers.get(key) !== empty) emptiers.get(key)?.(); // the form was opened again meanwhile
    };
    emptiers.set(key, empty);
    input.addEventListener("input", keep);
    form.addEventListener("submit", () => (sent = input.value), { capture: true });
    // It stays after the field is gone, since saving often closes the form first.
    form.addEventListener("saved", drop);
    return () => {
      input.removeEventListener("input", keep);
      if (emptiers.get(key) === empty) emptiers.delete(key);
    };
  }, [wanted, saved]);
  return restored;
}

/**
 * An input; a menu if it has `options`; or `type="textarea"`. Give it a `name` and a `defaultValue`
 * inside a Form, or else `value` and `onValue`. Other attributes go to the input.
 */
export function Field({ label, hint, error, options, type, onValue, ...more }) {
  const id = useId();
  const box = type === "checkbox";
  const text = more.name && !onValue && !options && [undefined, "textarea"].includes(type);
  if (useKeptText(id, text && !MAY_BE_SECRET.test(more.name) && label, more.defaultValue))
    hint = t("You typed this earlier. It is not saved yet.");
  const onInput = onValue && (({ target }) => onValue(box ? target.checked : target.value));
  const about = hint || error ? `${id}-about` : null;
  const shared = {
    id,
    onInput,
    "aria-describedby": about,
    "aria-invalid": error ? true : null,
    ...more,
  };
  const option = ([value, words]) =>
    html`<option value=${value} defaultSelected=${value === more.defaultValue}>${words}</option>`;
  let input = html`<input type=${type} ...${shared} />`;
  if (type === "textarea") input = html`<textarea rows="3" ...${shared} />`;
  if (options) input = html`<select ...${shared}>${pairs(options).map(option)}</select>`;
  return html`<div class="field ${box ? "check" : ""}">
    <label for=${id}>${label}</label>
    ${input} ${about && html`<p id=${about} class=${error ? "error" : "note"}>${error || hint}</p>`}
  </div>`;
}

/** One of a few. */
export function Segments({ label, options, value, onValue }) {
  return html`<div class="segments" role="group" aria-label=${label}>
    ${pairs(options).map(
      ([own, words]) =>
        html`<button type="button" aria-pressed=${own === value} onClick=${() => onValue(own)}>
          ${words}</button>`,
    )}
  </div>`;
}

export function Search({ label = t("Search"), value, onValue }) {
  return html`<div class="search">
    <${Icon} name="search" />
    <input type="search" aria-label=${label} placeholder=${label} value=${value} autocomplete="off"
      onInput=${(event) => onValue(event.target.value)} />
  </div>`;
}

/** `submit(values, form)` gets the named fields. What it throws is shown, and nothing typed is lost. */
export function Form({ submit, label = t("Save"), children }) {
  const [{ busy, error }, set] = useState({});
  const onSubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    const form = event.target;
    set({ busy: true });
    try {
      await submit(Object.fromEntries(new FormData(form)), form);
      form.dispatchEvent(new Event("saved"));
      set({});
    } catch (failure) {
      const error = labelled(failure.message, [...form.elements]);
      if (form.isConnected) set({ error });
      else toast(error);
    }
  };
  return html`<form class="form" onSubmit=${onSubmit}>
    ${children} ${error && html`<p class="error" role="alert">${error}</p>`}
    <button class="primary" aria-busy=${busy}>${busy && html`<${Icon} name="pending" />`}${label}
    </button>
  </form>`;
}
