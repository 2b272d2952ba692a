// Edits a rule's own definition, so whatever the form has no field for is kept.
// biome-ignore-all lint/suspicious/noThenProperty: a rule's `then` is a list, never a function
import {
  api,
  Button,
  back,
  Field,
  Form,
  html,
  Loading,
  Notice,
  replace,
  t,
  toast,
  useDraft,
  useEffect,
  useLoad,
  useState,
  useStore,
} from "../../kit/index.js";
import { Minutes, Parts } from "../shared/fields.js";
import { Condition, Step, Trigger } from "./parts.js";

const READ_BACK_MS = 400;

export const rulePath = (id) => `/rules/${encodeURIComponent(id)}`;

/** Resolves to the rule's id, or to nothing if it waits for an owner. */
export async function saveRule(rule, id) {
  const saved = await api(id ? "PUT" : "POST", id ? rulePath(id) : "/rules", rule);
  toast(
    saved.id
      ? t("The rule is saved.")
      : t("This rule opens something guarded, so an owner must approve it first."),
  );
  return saved.id;
}

/** The hub's own wording of the rule, once it is complete. */
function useReadBack(rule) {
  const [{ of, sentence }, set] = useState({});
  const key = JSON.stringify(rule);
  useEffect(() => {
    let current = true;
    const keep = ({ drafts }) => current && set({ of: key, sentence: drafts?.[0].sentence });
    // What is wrong with a half-made rule is told when it is saved.
    const timer = setTimeout(
      () => api("POST", "/rules/draft", { rule }).then(keep, keep),
      READ_BACK_MS,
    );
    return () => {
      current = false;
      return clearTimeout(timer);
    };
  }, [key]);
  return { sentence, stale: of !== key };
}

function definition({
  when = { device: "" },
  or_when = [],
  only_if = [],
  then = [{ device: "" }],
  name = undefined,
  once = undefined,
  paused = undefined,
  put_back = undefined,
  put_back_after_seconds = undefined,
  skip_while_waiting = undefined,
} = {}) {
  const flags = { once, paused, put_back, put_back_after_seconds, skip_while_waiting };
  return { when, or_when, only_if, then, name, ...flags };
}

/** "For 5 minutes" counts from when motion begins, which is seldom what is meant. */
function AfterLastMotion({ steps, change }) {
  const seconds = Math.max(0, ...steps.map((step) => step.for_seconds ?? 0));
  const convert = () =>
    change({
      then: steps.map(({ for_seconds: _, ...step }) => step),
      put_back: true,
      put_back_after_seconds: seconds,
    });
  const action = html`<${Button} onClick=${convert}>${t("Count from the last")}<//>`;
  return (
    seconds > 0 &&
    html`<${Notice} action=${action}>
      ${t("This counts from the first motion, so it can end while someone is still there.")}<//>`
  );
}

export function RuleForm({ rule: given, onDraft, onSaved }) {
  const devices = useStore((state) => state.devices);
  const [rule, setRule] = useState(() => definition(given));
  const { sentence, stale } = useReadBack(rule);
  const { data: parts } = useLoad("/rules/parts", ["plugins_changed"]);
  if (!devices || !parts) return html`<${Loading} />`;
  const props = { rule: { parts, triggers: 1 + rule.or_when.length, Condition, Step } };
  const waits = /"wait_(seconds|until)":/.test(JSON.stringify(rule.then));
  const onMotion = rule.when.property === "occupancy" && rule.when.equals === true;
  const change = (changes) => {
    setRule((old) => ({ ...old, ...changes }));
    onDraft({ ...rule, ...changes });
  };
  const save = async () => {
    const id = await saveRule({ ...rule, paused: given?.paused }, given?.id);
    onDraft(undefined);
    onSaved?.();
    if (given?.id) back("rules", given.id);
    else replace("rules", ...(id ? [id] : []));
  };
  return html`<${Form} submit=${save} label=${t("Save the rule")}>
    <${Parts} title=${t("When")} add=${t("Or when…")} Part=${Trigger} props=${props} blank=${{ device: "" }}
      least=${1}
      items=${[rule.when, ...rule.or_when]}
      onItems=${([when, ...or_when]) => change({ when, or_when })} />
    <${Parts} title=${t("Only if")} add=${t("Add a condition")} Part=${Condition} props=${props}
      blank=${{ after: "sunset" }}
      items=${rule.only_if} onItems=${(only_if) => change({ only_if })} />
    <${Parts} key=${Boolean(rule.put_back)} title=${t("Then")} add=${t("Add an action")} Part=${Step} ordered props=${props} blank=${{ device: "" }}
      least=${1}
      items=${rule.then} onItems=${(then) => change({ then })} />
    ${onMotion && !rule.put_back && html`<${AfterLastMotion} steps=${rule.then} change=${change} />`}
    <${Field} type="checkbox"
      label=${onMotion ? t("Put things back after the last motion") : t("Only while that lasts, then put things back")}
      checked=${rule.put_back}
      onValue=${(put_back) => change({ put_back, put_back_after_seconds: undefined })} />
    ${
      rule.put_back &&
      html`<${Minutes} label=${onMotion ? t("Minutes after the last motion") : t("Put back after (minutes)")} placeholder="0"
        value=${rule.put_back_after_seconds}
        onValue=${(put_back_after_seconds) => change({ put_back_after_seconds })} />`
    }
    ${
      waits &&
      html`<${Field} type="checkbox" label=${t("Do not run again while it waits")}
        checked=${rule.skip_while_waiting}
        onValue=${(skip_while_waiting) => change({ skip_while_waiting })} />`
    }
    <${Field} label=${t("Name (optional)")} value=${rule.name ?? ""}
      onValue=${(name) => change({ name })} maxlength="100" />
    <${Field} type="checkbox" label=${t("Run once, then delete it")} checked=${rule.once}
      onValue=${(once) => change({ once })} />
    ${
      sentence &&
      html`<div class="rule-reading" role="status" aria-busy=${stale}>
        <p class="note">${t("The rule reads")}</p>
        <p>${sentence}</p>
      </div>`
    }
  <//>`;
}

/** Changes that were left unsaved come back, unless the rule itself has changed since. */
export function ChangeRule({ rule }) {
  const key = `rule ${rule.id} ${JSON.stringify(definition(rule))}`;
  const [draft, setDraft] = useDraft(key, undefined);
  const [restored, setRestored] = useState(Boolean(draft));
  const discard = () => {
    setDraft(undefined);
    setRestored(false);
  };
  const action = html`<${Button} onClick=${discard}>${t("Discard")}<//>`;
  return html`
    ${restored && html`<${Notice} action=${action}>${t("These changes are not saved yet.")}<//>`}
    <${RuleForm} key=${restored} rule=${{ ...rule, ...draft }} onDraft=${setDraft} />`;
}
