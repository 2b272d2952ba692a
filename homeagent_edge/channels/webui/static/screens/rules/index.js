import {
  ago,
  api,
  Button,
  capital,
  confirm,
  Empty,
  html,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  replace,
  Search,
  Section,
  Switch,
  t,
  toast,
  useLoad,
  useState,
  when,
} from "../../kit/index.js";
import { ChangeRule, rulePath, saveRule } from "./form.js";
import { NewRule } from "./new.js";

const EVENTS = [
  "rules_changed",
  "rule_ran",
  "devices_changed",
  "scenes_changed",
  "settings_changed",
];
const SEARCH_FROM = 8;
const MAX_SHOWN = 100;

async function setRunning(rule, on, reload) {
  const { status } = await api("PUT", rulePath(rule.id), { paused: !on });
  if (status) toast(t("This rule opens something guarded, so an owner must approve it first."));
  await reload();
}

/** The hub names the setting's key, which means nothing to a household. */
function standing({ paused, problem, waiting, next_run: next, last_run: last }) {
  if (paused) return t("Paused");
  if (problem) return problem;
  if (waiting) return t("Under way");
  if (last && last.outcome === "problem") return t("Had a problem {ago}", { ago: ago(last.time) });
  if (next) return t("Next: {when}", { when: when(next) });
  return last?.outcome === "ran" ? t("Ran {ago}", { ago: ago(last.time) }) : "";
}

function icon({ when: trigger, problem }) {
  if (problem) return "unconfirmed";
  return trigger.at ? "waiting" : trigger.phrase ? "chat" : trigger.press ? "button" : "rule";
}

function AllRules({ rules, reload }) {
  const [query, setQuery] = useState("");
  if (!rules.length) {
    const action = html`<${Button} kind="primary" to=${["rules", "new"]}>${t("Make a rule")}<//>`;
    return html`<${Empty} icon="rule" title=${t("No rules yet")} action=${action}>
      ${t(
        "A rule does something by itself, such as turning on the hall light when the front door opens.",
      )}
    <//>`;
  }
  const words = query.toLowerCase().split(/\s+/);
  const fits = ({ name, sentence }) =>
    words.every((word) => `${name} ${sentence}`.toLowerCase().includes(word));
  const found = rules.filter(fits).reverse();
  const row = (rule) => html`<${Row} key=${rule.id} icon=${icon(rule)} to=${["rules", rule.id]}
    tone=${rule.paused ? "pending" : rule.problem ? "waiting" : undefined}
    title=${html`<span class="rule-line">${rule.sentence}</span>`}
    detail=${[rule.name, standing(rule)].filter(Boolean).join(" · ")}>
    <${Switch} label=${rule.name || rule.sentence} checked=${!rule.paused}
      onChange=${(on) => setRunning(rule, on, reload)} />
  <//>`;
  return html`
    ${
      (query || rules.length >= SEARCH_FROM) &&
      html`<${Search} label=${t("Search rules")}
        value=${query} onValue=${setQuery} />`
    }
    <${List} label=${t("Rules")}>${found.slice(0, MAX_SHOWN).map(row)}<//>
    ${
      !found.length &&
      html`<p class="note">
        ${t("No rule has those words. Try a device's name.")}</p>`
    }
    ${
      found.length > MAX_SHOWN &&
      html`<p class="note">
        ${t("These are the newest. Search to find the others.")}</p>`
    }
  `;
}

function Overview() {
  const rules = useLoad("/rules", EVENTS);
  const add = html`<${Button} icon="plus" label=${t("New rule")} to=${["rules", "new"]} />`;
  return html`<${Page} title=${t("Rules")} actions=${rules.data?.rules.length > 0 && add}>
    <${Loaded} from=${rules}>
      ${(data) => html`<${AllRules} rules=${data.rules} reload=${rules.reload} />`}<//>
    <${List}>
      <${Row} icon="scene" title=${t("Scenes")} detail=${t("Set several devices with one tap")}
        to=${["scenes"]} />
    <//>
  <//>`;
}

function Run({ time, outcome, text, trial }) {
  const [tone, picture] = {
    ran: ["done", "done"],
    skipped: ["pending", "minus"],
    missed: ["waiting", "waiting"],
  }[outcome] ?? ["waiting", "unconfirmed"];
  const detail = trial ? t("Trial, {when}", { when: when(time) }) : capital(when(time));
  return html`<${Row} icon=${picture} tone=${tone} title=${text} detail=${detail} />`;
}

function Webhook({ rule, reload }) {
  const renew = async () => {
    const asked = { title: t("Make a new address?"), text: t("The old one stops working.") };
    if (!(await confirm({ ...asked, action: t("New address") }))) return;
    await api("POST", `${rulePath(rule.id)}/webhook`);
    await reload();
  };
  return html`<${Section} title=${t("Its web address")}
    note=${t("A POST to it runs the rule, with no key. Keep it secret.")}>
    <code class="rule-address">${location.origin}${rule.webhook_path}</code>
    <${Button} onClick=${renew}>${t("Make a new address")}<//>
  <//>`;
}

function Details({ rule, reload }) {
  const trial = async () => {
    toast((await api("POST", `${rulePath(rule.id)}/run`)).text);
    await reload();
  };
  const remove = async () => {
    if (
      !(await confirm({
        title: t("Delete this rule?"),
        text: rule.sentence,
        action: t("Delete"),
        danger: true,
      }))
    )
      return;
    const deleted = await api("DELETE", rulePath(rule.id));
    replace("rules");
    toast(t("The rule is deleted."), { label: t("Undo"), run: () => saveRule(deleted) });
  };
  const next = !rule.paused && rule.next_run && t("Next: {when}", { when: when(rule.next_run) });
  return html`
    <p class="rule-sentence">${rule.sentence}</p>
    ${rule.problem && html`<${Notice}>${rule.problem}<//>`}
    ${rule.reach && html`<p class="note">${rule.reach}</p>`}
    ${rule.webhook_path && html`<${Webhook} rule=${rule} reload=${reload} />`}
    <${List}>
      <${Row} title=${t("Switched on")} detail=${rule.paused ? t("Paused") : next}>
        <${Switch} label=${t("Switched on")} checked=${!rule.paused}
          onChange=${(on) => setRunning(rule, on, reload)} />
      <//>
    <//>
    <${Section} note=${t("A trial really does the rule's actions, whatever its conditions.")}>
      <div class="choices">
        <${Button} kind="primary" icon="play" onClick=${trial}>${t("Try it now")}<//>
        <${Button} icon="edit" to=${["rules", rule.id, "edit"]}>${t("Change")}<//>
      </div>
    <//>
    <${Section} title=${t("Recent runs")}
      note=${
        !rule.runs.length &&
        t("It has not run since the hub started. Try it now to see what it does.")
      }>
      <${List} label=${t("Recent runs")}>${rule.runs.map((run) => html`<${Run} ...${run} />`)}<//>
    <//>
    <${Button} kind="danger" onClick=${remove}>${t("Delete this rule")}<//>
    <p class="note">${t("Made by {name}.", { name: rule.made_by })}</p>
  `;
}

function Rule({ id, editing }) {
  const rule = useLoad(rulePath(id), EVENTS);
  const draw = (data) =>
    editing
      ? html`<${ChangeRule} rule=${data} />`
      : html`<${Details} rule=${data} reload=${rule.reload} />`;
  const gone = html`<${Empty} icon="rule" title=${t("This rule is gone")}
    action=${html`<${Button} to=${["rules"]}>${t("See all rules")}<//>`}>
    ${t("It was deleted, or it was meant to run only once.")}
  <//>`;
  return html`<${Page} title=${editing ? t("Change the rule") : rule.data?.name || t("Rule")}
    parent=${["rules"]}>
    ${rule.error?.status === 404 ? gone : html`<${Loaded} from=${rule}>${draw}<//>`}
  <//>`;
}

export default function Rules({ path: [id, action] }) {
  if (!id) return html`<${Overview} />`;
  if (id === "new") return html`<${NewRule} />`;
  return html`<${Rule} key="${id} ${action}" id=${id} editing=${action === "edit"} />`;
}
