import {
  api,
  Button,
  Field,
  Form,
  html,
  List,
  Notice,
  Page,
  Row,
  replace,
  Section,
  Segments,
  t,
  useDraft,
  useState,
  useStore,
} from "../../kit/index.js";
import { RuleForm, saveRule } from "./form.js";
import { ReadyMade } from "./ready.js";

/** Sentences about this home's own devices. The hub reads rules in English. */
function examples(devices) {
  const plain = [...(devices?.values() ?? [])].filter(
    (device) => !device.guarded && !device.essential,
  );
  const named = (fits) => plain.find(fits)?.name.toLowerCase();
  const light = named(({ kind }) => kind === "light");
  const door = named(({ kind, properties }) => kind === "sensor" && properties.open);
  return [
    light && door && `When the ${door} opens, turn on the ${light} for five minutes`,
    light && `Turn on the ${light} at sunset every day`,
    light && "When I say goodnight, turn off all the lights",
    door && `Let me know if the ${door} is open for ten minutes`,
  ].filter(Boolean);
}

function BySentence({ text, setText, adjust }) {
  const ideas = examples(useStore((state) => state.devices));
  const [reading, setReading] = useState(null);
  const drafts = reading?.sentence === text ? reading.drafts : null;
  const read = async (sentence) =>
    setReading({ ...(await api("POST", "/rules/draft", { sentence })), sentence });
  const save = async () => {
    const ids = [];
    for (const { rule } of drafts) ids.push(await saveRule(rule));
    setText("");
    replace("rules", ...(ids.length === 1 && ids[0] ? ids : []));
  };
  const enter = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) event.target.form.requestSubmit();
  };
  const ready = drafts?.length > 0;
  const idea = (sentence) => html`<${Row} title=${sentence} onClick=${() => setText(sentence)} />`;
  return html`
    <${Form} submit=${ready ? save : () => read(text)}
      label=${ready ? t("Save the rule") : t("Continue")}>
      <${Field} type="textarea" label=${t("What should happen, and when?")} value=${text}
        onValue=${setText}
        onKeyDown=${enter} maxlength="1000" required />
      ${
        ready &&
        html`<div class="rule-reading" role="status">
          <p class="note">${t("The hub understood")}</p>
          ${drafts.map(({ sentence }) => html`<p>${sentence}</p>`)}
          ${reading.say && html`<p class="note">${reading.say}</p>`}
          ${
            drafts.length === 1 &&
            html`<${Button} kind="plain" icon="edit" onClick=${() => adjust(drafts[0].rule)}>
              ${t("Adjust in the form")}<//>`
          }
        </div>`
      }
      ${
        drafts &&
        !ready &&
        html`<${Notice}>
          ${reading.say || t("The hub could not make a rule of that.")}${" "}
          ${t("Start with “when” or “every day”, or use the form.")}
        <//>`
      }
    <//>
    ${
      !ready &&
      ideas.length > 0 &&
      html`<${Section} title=${t("For example")}><${List}>
        ${ideas.map(idea)}<//><//>`
    }
  `;
}

export function NewRule() {
  const [text, setText] = useDraft("new rule sentence", "");
  const [draft, setDraft] = useDraft("new rule", undefined);
  const [way, setWay] = useState(draft ? "form" : "sentence");
  const adjust = (rule) => {
    setDraft(rule);
    setWay("form");
  };
  const discard = () => {
    setDraft(undefined);
    setText("");
    setWay("sentence");
  };
  const again = draft && html`<${Button} kind="plain" onClick=${discard}>${t("Start again")}<//>`;
  return html`<${Page} title=${t("New rule")} parent=${["rules"]} actions=${again}>
    <${Segments} label=${t("How to make it")} value=${way} onValue=${setWay}
      options=${[["sentence", t("Sentence")], ["form", t("Use a form")], ["ready", t("Ready-made")]]} />
    ${
      way === "form"
        ? html`<${RuleForm} rule=${draft} onDraft=${setDraft} onSaved=${() => setText("")} />`
        : way === "ready"
          ? html`<${ReadyMade} onRule=${adjust} />`
          : html`<${BySentence} text=${text} setText=${setText} adjust=${adjust} />`
    }
  <//>`;
}
