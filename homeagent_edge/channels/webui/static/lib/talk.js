// One spoken turn. `state.talk` goes "opening", "listening", "thinking", "speaking", and back to null.
import { api } from "./api.js";
import { sendRecording } from "./chat.js";
import { record, speak, wakeSpeaker } from "./sound.js";
import { state, toast, update } from "./store.js";
import { t } from "./text.js";

const MAX_MS = 28_000; // the hub takes 30 s
const TAIL_MS = 200; // people let go on their last syllable

/** @typedef {{hush: AbortController, timer: number, recording?: Awaited<ReturnType<typeof record>>}} Talk */
/** @type {Talk | null} */
let current = null;

export function cancel() {
  clearTimeout(current?.timer);
  current?.recording?.discard();
  current?.hush.abort();
  current = null;
  update({ talk: null });
}

function refuse(about, text) {
  cancel();
  update({ talkProblem: { about, text } });
}

function microphoneProblem({ name }) {
  if (name === "NotAllowedError")
    return t("Allow the microphone for this page in the browser's site settings, then try again.");
  if (name === "NotFoundError")
    return t("This device has no microphone. Connect one, or type instead.");
  return t("The microphone would not start. Close any other app that uses it, then try again.");
}

export async function listen() {
  cancel();
  if (!isSecureContext) return refuse("https");
  /** @type {Talk} */
  const mine = { hush: new AbortController(), timer: 0 };
  current = mine;
  update({ talk: "opening" });
  wakeSpeaker();
  // The hub loads its models while the sentence is still being said.
  api("POST", "/voice/prepare").catch((error) => mine === current && refuse("hub", error.message));
  try {
    mine.recording = await record();
  } catch (error) {
    return mine === current && refuse("microphone", microphoneProblem(error));
  }
  if (mine !== current) return mine.recording.discard();
  mine.timer = setTimeout(finish, MAX_MS);
  return update({ talk: "listening" });
}

export async function finish() {
  const mine = current;
  if (state.talk !== "listening" || !mine?.recording) return;
  clearTimeout(mine.timer);
  update({ talk: "thinking" });
  wakeSpeaker();
  try {
    await new Promise((resolve) => setTimeout(resolve, TAIL_MS));
    const file = await mine.recording.finish();
    if (mine !== current) return;
    const reply = await sendRecording(file);
    if (!reply.heard) toast(t("Nothing was heard. Hold the button while you speak."));
    else if (mine === current) {
      update({ talk: "speaking" });
      await speak(reply.speech, mine.hush);
    }
  } catch (error) {
    toast(error.message);
  }
  if (mine === current) cancel();
}

/** A microphone is never left open where nobody sees it. */
export function closeMicrophone() {
  if (state.talk === "opening" || state.talk === "listening") cancel();
}

document.addEventListener("visibilitychange", closeMicrophone);
addEventListener("hashchange", closeMicrophone);
