import {
  Button,
  html,
  Icon,
  may,
  Sheet,
  t,
  toast,
  useEffect,
  useRef,
  useStore,
} from "../kit/index.js";
import { markdown } from "../lib/markdown.js";
import { state, update } from "../lib/store.js";
import { cancel, closeMicrophone, finish, listen } from "../lib/talk.js";

const TAP_MS = 350;
const SLIDE_PIXELS = 70;

/** Hold it and let go, or tap once to start and once to send. Sliding off it cancels. */
export function Microphone() {
  const talk = useStore((now) => now.talk);
  const press = useRef(null);
  useEffect(() => closeMicrophone, []);
  const down = (event) => {
    if (event.button) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    press.current = {
      at: event.timeStamp,
      x: event.clientX,
      y: event.clientY,
      second: state.talk === "listening",
    };
    update({ holding: true });
    if (!press.current.second && isSecureContext) listen();
  };
  const up = (event) => {
    const began = press.current;
    press.current = null;
    update({ holding: false });
    if (!began || !state.talk) return;
    if (Math.hypot(event.clientX - began.x, event.clientY - began.y) > SLIDE_PIXELS) cancel();
    else if (!began.second && event.timeStamp - began.at < TAP_MS) return;
    else if (state.talk !== "opening") finish();
    else {
      cancel();
      toast(t("The microphone was not ready yet. Hold the button again."));
    }
  };
  // A keyboard or a screen reader gives only a click.
  const click = ({ detail }) =>
    (!detail || !isSecureContext) && (state.talk === "listening" ? finish() : listen());
  // A refusal opens a sheet under the finger, which must not take the click that ends the touch.
  const lift = (event) => isSecureContext && event.cancelable && event.preventDefault();
  return html`<button type="button" class="round primary microphone" aria-label=${t("Hold to talk")}
    aria-pressed=${talk === "listening"} onPointerDown=${down} onPointerUp=${up}
    onPointerCancel=${cancel}
    ontouchend=${lift} onClick=${click} onContextMenu=${(event) => event.preventDefault()}>
    <${Icon} name="microphone" />
  </button>`;
}

/** Takes the place of the text box while the microphone is open. */
export function Listening({ talk }) {
  const holding = useStore((now) => now.holding);
  const how = holding ? t("Let go to send") : t("Tap the microphone to send");
  return html`
    <${Button} kind="plain" icon="close" label=${t("Cancel")} onClick=${cancel} />
    <p class="listening" role="status">
      ${
        talk === "opening"
          ? t("Opening the microphone…")
          : html`<strong>${t("Listening…")}
          </strong> ${how}`
      }
    </p>
  `;
}

export function TalkProblem() {
  const problem = useStore((now) => now.talkProblem);
  if (!problem) return null;
  const close = () => update({ talkProblem: null });
  const link = (to, words) =>
    html`<div class="choices" onClick=${close}><${Button} kind="primary" to=${to}>${words}<//>
    </div>`;
  if (problem.about === "https") {
    return html`<${Sheet} title=${t("Talking needs a secure connection")} onClose=${close}>
      <p>${t(
        "Browsers give a page the microphone only over HTTPS. The hub can provide that, and setting it up is done once on each phone.",
      )}</p>
      <p>${t("Until then, the microphone key on your keyboard can dictate a message.")}</p>
      ${link(["https"], t("Set up a secure connection"))}
    <//>`;
  }
  const hub = problem.about === "hub";
  return html`<${Sheet}
    title=${hub ? t("The hub cannot listen yet") : t("The microphone is not available")}
    onClose=${close}>
    ${
      problem.text.includes("models pull")
        ? html`<p>
          ${t("It first needs to fetch its models for speech.")}</p>`
        : markdown(problem.text)
    }
    ${
      hub &&
      (may("owner")
        ? link(["system", "voice"], t("Set up voice"))
        : html`<p>
          ${t("Ask the hub's owner to set up voice.")}</p>`)
    }
  <//>`;
}
