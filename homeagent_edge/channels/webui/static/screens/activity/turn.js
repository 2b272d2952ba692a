// One sentence, from its arrival to its reply.
import {
  Button,
  Card,
  capital,
  duration,
  Empty,
  html,
  Loaded,
  Notice,
  number,
  Page,
  plural,
  Section,
  spaced,
  t,
  useLoad,
  when,
} from "../../kit/index.js";
import { Fold, joined, path, Value } from "../shared/parts.js";

export const answeredBy = (route) =>
  ({ local: t("The hub itself"), model: t("The model"), plugin: t("A plugin") })[route] ??
  t("Not understood");

const span = (milliseconds = 0) =>
  milliseconds < 1000
    ? `${number(milliseconds, 0)} ms`
    : milliseconds < 60_000
      ? `${number(milliseconds / 1000)} s`
      : duration(milliseconds / 1000);
const toolName = (name = "") => capital(spaced(name));

/** Tools give and take JSON, as text. */
function unpacked(text) {
  try {
    return typeof text === "string" && /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

function Stages({ stages }) {
  const words = ({ stage, tool }) =>
    ({
      on_input: t("The sentence arrived"),
      pre_action: t("It went to the model"),
      post_action: t("The model answered"),
      before_toolcall: t("The tool “{tool}” began", { tool: toolName(tool) }),
      after_toolcall: t("The tool “{tool}” ended", { tool: toolName(tool) }),
      before_output: t("The reply was ready"),
    })[stage] ?? toolName(stage);
  return html`<${Section} title=${t("Step by step")}>
    <ol class="card stages">
      ${stages.map(
        (one) => html`<li><span>${words(one)}</span><span>${span(one.milliseconds)}
        </span></li>`,
      )}</ol>
  <//>`;
}

const Part = ({ title, of }) =>
  html`<div class="turn-part"><h3>${title}</h3><${Value} of=${unpacked(of)} /></div>`;

function Tools({ steps }) {
  // An id is unique only within its round, whose results follow it in order.
  const calls = steps.flatMap((step, at) =>
    (step.tool_calls ?? []).map((call, nth) => [call, steps[at + 1 + nth]?.content]),
  );
  const fold = ([call, result]) => html`<${Fold}
    title=${joined(toolName(call.name), result?.startsWith("Error: ") && t("Failed"))}>
    <${Part} title=${t("It was given")} of=${call.arguments} /><${Part} title=${t("It answered")}
      of=${result} />
  <//>`;
  return calls.length > 0 && html`<${Section} title=${t("Tools used")}>${calls.map(fold)}<//>`;
}

/** `[heading, content]` for each part of a message, in OpenAI's form or Anthropic's. */
function parts(message) {
  const { role, content, tool_calls: calls } = message;
  const speaker =
    {
      system: t("Instructions"),
      user: t("To the model"),
      assistant: t("The model"),
      tool: t("A tool's answer"),
    }[role] ?? role;
  const used = (name, given) => [
    t("The model used the tool “{tool}”", { tool: toolName(name) }),
    given,
  ];
  const block = (part) => {
    if (part.type === "tool_use") return [used(part.name, part.input)];
    if (part.type === "tool_result") return parts({ role: "tool", content: part.content });
    return [
      [
        speaker,
        part.type?.startsWith("image") ? t("(a picture)") : (part.text ?? part.thinking ?? part),
      ],
    ];
  };
  const said = Array.isArray(content)
    ? content.flatMap(block)
    : content
      ? [[speaker, content]]
      : [];
  return [
    ...said,
    ...(calls ?? []).map((call) => used(call.function?.name, call.function?.arguments)),
  ];
}

function Prompt({ request, title }) {
  const { system, messages = [], tools = [], ...options } = Object(unpacked(request.body));
  const offered = tools
    .map((tool) => tool.function ?? tool)
    .map(({ name, description }) => [name, description]);
  const save = () => {
    const href = URL.createObjectURL(new Blob([request.body], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: "request.json" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return html`<${Fold}
    title=${joined(title, typeof options.model === "string" ? options.model : request.source)}>
    ${[{ role: "system", content: system }, ...messages].flatMap(parts).map(
      ([heading, of]) => html`<${Part}
        title=${heading} of=${of} />`,
    )}
    ${
      offered.length > 0 &&
      html`<${Fold} title=${plural(offered.length, "{n} tool on offer", "{n} tools on offer")}>
        ${offered.map(
          ([name, description]) => html`<${Part} title=${toolName(name)}
            of=${description} />`,
        )}
      <//>`
    }
    <${Button} icon="download" onClick=${save}>${t("Save it exactly as sent")}<//>
  <//>`;
}

function Story({
  turn: { time, text, reply, milliseconds, stages, steps = [], errors = [], requests },
}) {
  const {
    prompt_tokens: sent = 0,
    completion_tokens: received = 0,
    cache_read_tokens: cached,
  } = reply.usage ?? {};
  const figures = [
    [t("Answered by"), answeredBy(reply.route)],
    [t("Took"), span(milliseconds)],
    [t("Tokens"), number(sent + received)],
  ];
  const tokens =
    sent > 0 &&
    joined(
      t("{sent} tokens sent, {received} received", {
        sent: number(sent),
        received: number(received),
      }),
      cached && t("{n} from the cache", { n: number(cached) }),
    );
  return html`<${Card}>
      <p class="note">${capital(when(time))}</p>
      ${text && html`<p class="turn-said">${text}</p>`}
      <p class="turn-reply">${reply.response}</p>
      <dl class="turn-figures">
        ${figures.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
    <//>
    ${errors.map((error) => html`<${Notice} tone="failed">${capital(error)}<//>`)}
    ${stages && html`<${Stages} stages=${stages} />`}
    <${Tools} steps=${steps} />
    ${
      reply.reasoning_content &&
      html`<${Fold} title=${t("The model's reasoning")}><${Value}
        of=${reply.reasoning_content} /><//>`
    }
    ${
      requests.length > 0
        ? html`<${Section} title=${t("What the model was sent")} note=${tokens}>
          ${requests.map(
            (request, at) => html`<${Prompt} request=${request}
              title=${t("Request {n}", { n: at + 1 })} />`,
          )}
        <//>`
        : html`<p class="note">
          ${
            reply.route === "model"
              ? joined(tokens, t("What the model was sent is no longer kept."))
              : reply.route === "local" && t("Nothing was sent to a model.")
          }</p>`
    }`;
}

export function Turn({ id }) {
  const from = useLoad(path`/turns/${id}`, ["agent_output"]);
  const action = html`<${Button} to=${["activity", "conversations"]}>
    ${t("See your conversations")}<//>`;
  return html`<${Page} title=${t("How it was answered")} parent=${["activity"]}>
    ${
      from.error?.status === 404
        ? html`<${Empty} icon="chat" title=${t("There is no record of this for you")}
          action=${action}>
          ${t("It may be too old or someone else's, or it did not start with a sentence.")}
        <//>`
        : html`<${Loaded} from=${from}>${(turn) => html`<${Story} turn=${turn} />`}<//>`
    }
  <//>`;
}
