// Settings drawn from their description. Each is saved by itself, as soon as it is changed.
import {
  Button,
  Card,
  capital,
  Field,
  html,
  Loaded,
  Section,
  Switch,
  spaced,
  t,
  useEffect,
  useLoad,
  useState,
} from "../../kit/index.js";
import { lines, saveSetting } from "../shared/parts.js";

const SAVED_MS = 2500;

export const useSettings = () => useLoad("/settings", ["settings_changed", "plugins_changed"]);

/** The plugin that a setting belongs to. A plugin's name may hold dots, so the longest that fits counts. */
export const ownerOf = (key, { plugins }) =>
  plugins
    .filter((name) => key.startsWith(`plugin.${name}.`))
    .sort((a, b) => b.length - a.length)[0] ?? "core";

export const keysOf = (plugin, data) =>
  Object.keys(data.meta)
    .filter((key) => ownerOf(key, data) === plugin)
    .sort((a, b) => (data.meta[a].position ?? 0) - (data.meta[b].position ?? 0));

/** `[value, words]` for each choice, or nothing for a setting that is typed. */
function choices(key, { options, option_labels: labels = {} }, value) {
  if (key === "core.units")
    return [
      ["metric", t("Celsius")],
      ["us", t("Fahrenheit")],
    ];
  if (key === "core.timezone") {
    const zones = [...new Set([value, "UTC", ...Intl.supportedValuesOf("timeZone")])]
      .filter(Boolean)
      .sort();
    return [["", t("Same as the hub's system")], ...zones.map((zone) => [zone, spaced(zone)])];
  }
  if (key === "plugin.language.language") {
    return options.map((tag) => [
      tag,
      capital(new Intl.DisplayNames(tag, { type: "language" }).of(tag)),
    ]);
  }
  const words = (option) =>
    (Object.hasOwn(labels, option) && String(labels[option] ?? "")) || capital(option);
  return options.length ? options.map((option) => [option, words(option)]) : undefined;
}

function hintOf(key, about) {
  if (about.fixed_by) return t("Set when the hub starts, by {fixed_by}.", about);
  if (key === "core.units" || key === "core.timezone") return "";
  return t(about.description).replaceAll("`", "");
}

/** What is being typed stays until it has been saved, whatever the hub reports meanwhile. */
function Typed({ about, value, save, ...field }) {
  const [draft, setDraft] = useState(null);
  const many = about.type === "multiselect";
  const numeric = about.type === "number";
  const hidden = about.secret && String(value) !== "";
  const commit = async ({ target }) => {
    if (!target.validity.valid) return save(undefined, target.validationMessage);
    const text = target.value;
    if (about.secret && !text) return setDraft(null);
    const saved = await save(
      many ? lines(text) : !numeric ? text : text === "" ? null : Number(text),
    );
    if (saved) setDraft((now) => (now === text ? null : now));
  };
  const shown = about.secret ? "" : many ? value.join("\n") : String(value);
  const type = many ? "textarea" : about.secret ? "password" : numeric ? "number" : "text";
  const range = numeric ? { min: about.minimum, max: about.maximum, step: "any" } : {};
  return html`<${Field} ...${field} ...${range} type=${type} value=${draft ?? shown}
    onValue=${setDraft} onChange=${commit}
    placeholder=${
      hidden
        ? t("Saved, and kept hidden")
        : about.placeholder || (many ? t("One on each line") : "")
    }
    autocomplete=${about.secret ? "new-password" : "off"} autocapitalize="off" spellcheck=${false}
    enterkeyhint=${many ? null : "done"} />`;
}

function Control({ name, about, value, save, error }) {
  const [label, hint, disabled] = [t(about.label), hintOf(name, about), Boolean(about.fixed_by)];
  const options = choices(name, about, value);
  const problem = error && html`<p class="error" role="alert">${error}</p>`;
  if (about.type === "boolean") {
    return html`<div class="spread">
        <div><strong>${label}</strong>${hint && html`<p class="note">${hint}</p>`}</div>
        <${Switch} label=${label} checked=${value} disabled=${disabled} onChange=${save} />
      </div>
      ${problem}`;
  }
  if (!options || about.secret)
    return html`<${Typed} ...${{ about, value, save, label, hint, error, disabled }} />`;
  if (about.type !== "multiselect") {
    const all = options.some(([own]) => own === value)
      ? options
      : [[value, t("Choose…")], ...options];
    return html`<${Field} ...${{ label, hint, error, disabled, value }} options=${all}
      onValue=${save} />`;
  }
  const ticked = ({ currentTarget }) =>
    save([...currentTarget.querySelectorAll(":checked")].map((box) => box.value));
  return html`<fieldset disabled=${disabled} onChange=${ticked}>
      <legend>${label}</legend>
      ${options.map(
        ([own, words]) => html`<${Field} type="checkbox" label=${words} value=${own}
          checked=${value.includes(own)} />`,
      )}
      ${hint && html`<p class="note">${hint}</p>`}
    </fieldset>
    ${problem}`;
}

export function Setting({ name, from }) {
  const [{ saved, error, wanted }, set] = useState({});
  const [resets, setResets] = useState(0);
  useEffect(() => {
    const timer = saved && setTimeout(() => set((now) => ({ ...now, saved: 0 })), SAVED_MS);
    return () => clearTimeout(timer);
  }, [saved]);
  const about = from.data?.meta[name];
  if (!about) return null;
  const value = from.data.settings[name];
  const save = async (given, refusal) => {
    try {
      if (refusal) throw new Error(refusal);
      set({ wanted: about.type === "boolean" ? undefined : given });
      await saveSetting(name, given);
      await from.reload();
      set((now) =>
        now.wanted === given || about.type === "boolean" ? { saved: Date.now() } : now,
      );
      return true;
    } catch (failure) {
      set({ error: failure.message });
    }
  };
  const changed =
    about.type !== "boolean" &&
    !about.fixed_by &&
    JSON.stringify(value) !== JSON.stringify(about.default);
  const reset = async () => (await save(null)) && setResets(resets + 1);
  return html`<div class="setting">
    <${Control} key=${resets} ...${{ name, about, save, error }} value=${wanted ?? value} />
    <div class="setting-state">
      <span role="status">${Boolean(saved) && about.type !== "boolean" && t("Saved")}</span>
      ${
        changed &&
        html`<${Button} kind="plain" label=${t("Reset {label}", about)} onClick=${reset}>
          ${t("Reset")}<//>`
      }
    </div>
  </div>`;
}

/** These settings, under the headings that their plugin gives them. */
export function SettingsForm({ title, keys, from }) {
  const sections = new Map();
  for (const key of keys.filter((known) => from.data.meta[known])) {
    const heading = from.data.meta[key].section || title;
    sections.set(heading, [...(sections.get(heading) ?? []), key]);
  }
  return [...sections].map(
    ([heading, own]) => html`<${Section} key=${heading} title=${heading}>
      <${Card}>${own.map((key) => html`<${Setting} key=${key} name=${key} from=${from} />`)}<//>
    <//>`,
  );
}

/** A few settings on another screen. */
export function SomeSettings({ keys }) {
  const from = useSettings();
  return html`<${Loaded} from=${from}>
    ${() => keys.map((key) => html`<${Setting} key=${key} name=${key} from=${from} />`)}<//>`;
}
