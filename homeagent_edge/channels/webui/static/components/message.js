import {
  Button,
  capital,
  href,
  html,
  Icon,
  may,
  singleTap,
  t,
  useMemo,
  useStore,
} from "../kit/index.js";
import { deliver, mayPass, undo } from "../lib/chat.js";
import { markdown } from "../lib/markdown.js";
import { namesSetting, plainly } from "../lib/plain.js";
import { asked, outcome } from "../lib/words.js";

function Result({ given, undoable }) {
  const action = useStore((state) => state.actions[given.id] ?? given);
  const waits = useStore((state) => state.approvals.some(({ id }) => id === action.approval));
  const undone = useStore((state) => state.undone[given.id]) || given.undone;
  const lapsed = action.status === "awaiting_approval" && given.stored && !waits;
  const over = (undone && t("Undone")) || (lapsed && t("No longer waiting"));
  const { tone, text, detail } = over ? { tone: "unavailable", text: over } : outcome(action);
  return html`<li class="result" data-status=${tone}>
    <${Icon} name=${tone} />
    <p>
      <strong>${action.name}</strong>
      ${asked(action.set, action.device)} · <span class="status">${text}</span>${detail && `. ${capital(detail)}`}
    </p>
    ${
      undoable &&
      !action.unchanged &&
      ["done", "unconfirmed"].includes(tone) &&
      html`<${Button} kind="plain" label=${t("Undo {name}", action)} onClick=${singleTap(() => undo(action))}>
        ${t("Undo")}<//>`
    }
  </li>`;
}

function Failure({ message }) {
  return html`<li class="message assistant error">
    <p class="text">${message.error.message}</p>
    ${
      mayPass(message.error) &&
      html`<button onClick=${() => deliver(message)}>${t("Send again")}
      </button>`
    }
  </li>`;
}

function Byline({ message: { route, turn, undoing, follow_up: later } }) {
  const routes = {
    local: t("Answered on the hub"),
    model: t("From the model"),
    plugin: t("From a plugin"),
  };
  const by = undoing ? t("Undo") : later ? t("Update") : routes[route];
  const traced = route === "model" && turn && !later && may("member");
  return (
    by &&
    html`<p class="by">
      <span>${by}</span>
        ${traced && html`<a href=${href("activity", "turn", turn)}>${t("Details")}</a>`}
    </p>`
  );
}

/** `newest` holds the ids of the actions that nothing later in the chat has overtaken. */
export function Message({ message, newest }) {
  const { role, content, images, route, follow_up: later, undoing, stored } = message;
  // The hub's own answers quote people's names for things, which must stay as they were typed.
  const rich = role === "assistant" && ["model", "plugin"].includes(route);
  const text = useMemo(
    () =>
      rich
        ? markdown(route === "plugin" && namesSetting(content) ? plainly(content) : content)
        : content,
    [content],
  );
  // A follow-up's action already has its card, which is kept up to date.
  const actions = later ? [] : (message.actions ?? []);
  const result = (action) => html`<${Result}
      key=${action.id}
      given=${{ ...action, stored, undone: message.undone?.includes(action.id) }}
      undoable=${!undoing && newest.has(action.id)}
    />`;
  const photo = (source, index) =>
    html`<li><img src=${source} alt=${t("Photo {n}", { n: index + 1 })} /></li>`;
  return html`
    <li class="message ${role}">
      ${images?.length > 0 && html`<ul class="photos">${images.map(photo)}</ul>`}
      ${content && html`<div class="text ${rich ? "rich" : ""}" dir="auto">${text}</div>`}
      ${actions.length > 0 && html`<ul class="results">${actions.map(result)}</ul>`}
      ${role === "assistant" && html`<${Byline} message=${message} />`}
    </li>
    ${message.error && html`<${Failure} message=${message} />`}
  `;
}
