import {
  Empty,
  Failure,
  html,
  Icon,
  Loading,
  t,
  useEffect,
  useRef,
  useStore,
} from "../kit/index.js";
import { loadEarlier, say } from "../lib/chat.js";
import { markdown } from "../lib/markdown.js";
import { known } from "../lib/words.js";
import { Composer } from "./composer.js";
import { Simulated } from "./menu.js";
import { Message } from "./message.js";
import { Timers } from "./timers.js";

/** Sentences that fit this home and need no model. They stay in English, which the hub knows. */
function examples(devices) {
  const all = [...(devices?.values() ?? [])].filter((device) => device.available && device.area);
  const light = all.find(({ kind, guarded }) => kind === "light" && !guarded);
  const lock = all.find(({ kind }) => kind === "lock");
  const warmth = all.find(({ kind, state }) => kind === "sensor" && known(state.temperature));
  const fitting = [
    light && `Turn ${light.state.on ? "off" : "on"} the ${light.name}`,
    lock && `Is the ${lock.name} locked?`,
    warmth && `How warm is it in the ${warmth.area}?`,
    "Set a timer for 5 minutes",
  ];
  return fitting.filter(Boolean).slice(0, 3);
}

function Welcome() {
  const sentences = examples(useStore((state) => state.devices));
  const buttons = html`<div class="examples">
    ${sentences.map((text) => html`<button onClick=${() => say(text)}>${text}</button>`)}
  </div>`;
  return html`<${Empty} icon="chat" title=${t("Talk to your home")} action=${buttons}>
    ${t("Give a command or ask a question, in your own words.")}
  <//>`;
}

function Drafts({ busy }) {
  const drafts = Object.values(useStore((state) => state.drafts));
  const working = (text) => html`<p class="by"><${Icon} name="pending" />${text}</p>`;
  if (!drafts.length) return busy && html`<li class="working">${working(t("Working on it…"))}</li>`;
  return drafts.map(
    (text) => html`<li class="message assistant draft" aria-hidden="true" inert>
      <div class="text rich" dir="auto">${markdown(text)}</div>
      ${working(t("The model's draft"))}
    </li>`,
  );
}

function Messages({ busy }) {
  const messages = useStore((state) => state.messages);
  const earlier = useStore((state) => state.earlier);
  const error = useStore((state) => state.chatError);
  if (!messages) return html`<${Loading}>${t("Fetching the conversation…")}<//>`;
  if (error) return html`<${Failure} title=${t("Chat is not available")} error=${error} />`;
  if (!messages.length && !busy) return html`<${Welcome} />`;
  const actions = messages.flatMap((message) => message.actions ?? []);
  const newest = new Set(new Map(actions.map(({ device, id }) => [device, id])).values());
  return html`<ol class="messages" aria-live="polite">
    ${
      earlier !== null &&
      html`<li class="earlier"><button onClick=${loadEarlier}>${t("Show earlier messages")}
      </button></li>`
    }
    ${messages.map((item) => html`<${Message} key=${item.key} message=${item} newest=${newest} />`)}
    <${Drafts} busy=${busy} />
  </ol>`;
}

export function Chat() {
  const busy = useStore((state) => Object.keys(state.waiting).length > 0);
  const broken = useStore((state) => Boolean(state.chatError));
  const scroller = useRef();
  const toNewest = () => scroller.current.scrollTo(0, 0);
  useEffect(() => void (busy && toNewest()), [busy]);
  return html`<section class="chat" aria-label=${t("Chat")}>
    <header><h1>${t("Chat")}</h1><${Simulated} /></header>
    <${Timers} />
    <div class="scroll" ref=${scroller} tabindex="0" role="group" aria-label=${t("Conversation")}>
      <${Messages} busy=${busy} />
    </div>
    ${!broken && html`<${Composer} busy=${busy} onSent=${toNewest} />`}
  </section>`;
}
