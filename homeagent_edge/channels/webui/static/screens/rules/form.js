// Edits a rule's own definition, so whatever the form has no field for is kept.
import {
  api,
  back,
  Field,
  Form,
  html,
  Loading,
  replace,
  t,
  toast,
  useEffect,
  useState,
  useStore,
} from "../../kit/index.js";
import { Parts } from "../shared/fields.js";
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
} = {}) {
  return { when, or_when, only_if, then, name, once, paused };
}

export function RuleForm({ rule: given, onDraft }) {
  const devices = useStore((state) => state.devices);
  const [rule, setRule] = useState(() => definition(given));
  const { sentence, stale } = useReadBack(rule);
  if (!devices) return html`<${Loading} />`;
  const change = (changes) => {
    setRule((old) => ({ ...old, ...changes }));
    onDraft?.({ ...rule, ...changes });
  };
  const save = async () => {
    const id = await saveRule({ ...rule, paused: given?.paused }, given?.id);
    if (given?.id) back("rules", given.id);
    else replace("rules", ...(id ? [id] : []));
  };
  return html`<${Form} submit=${save} label=${t("Save the rule")}>
    <${Parts} title=${t("When")} add=${t("Or when…")} Part=${Trigger} blank=${{ device: "" }}
      least=${1}
      items=${[rule.when, ...rule.or_when]}
      onItems=${([when, ...or_when]) => change({ when, or_when })} />
    <${Parts} title=${t("Only if")} add=${t("Add a condition")} Part=${Condition}
      blank=${{ after: "sunset" }}
      items=${rule.only_if} onItems=${(only_if) => change({ only_if })} />
    <${Parts} title=${t("Then")} add=${t("Add an action")} Part=${Step} blank=${{ device: "" }}
      least=${1}
      items=${rule.then} onItems=${(then) => change({ then })} />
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
