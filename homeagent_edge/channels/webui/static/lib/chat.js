// The conversation. A turn's news comes twice, as events and as the reply, so both may be first.
import { api } from "./api.js";
import { keepDraft, readDraft } from "./drafts.js";
import { noteAction } from "./home.js";
import { state, toast, update, updateIn } from "./store.js";
import { t } from "./text.js";

const CONVERSATION = "default";
const TURN_MS = 330_000;
const FOLLOWED_MS = 150_000;

let count = 0;
const entry = (fields) => ({ key: ++count, ...fields });

/** No answer, too much at once, or a hub in trouble. */
export const mayPass = ({ status }) => !status || status === 429 || status >= 500;

/** Any four digits may be a PIN. The browser must store neither that nor a password. */
export const maySayPin = (text) =>
  /\d([ ,-]{0,2}\d){3}/.test(text) || /\b(password|passcode|passphrase)\b/i.test(text);

/** Messages that could be sent again, or have not reached the hub yet, outlast a reload. */
function keepUnsent() {
  if (!state.messages) return;
  const unsent = state.messages
    .filter(({ error, unanswered, turn }) => (error ? mayPass(error) : unanswered && !turn))
    .filter(({ content }) => !maySayPin(content))
    .map(({ key, ...message }) => ({ ...message, error: { message: t("This got no answer.") } }));
  keepDraft("unsent", unsent.length ? unsent : undefined);
}

function restored(message) {
  // The hub has long stopped following these, so they are no longer under way.
  const old = Date.now() - Date.parse(message.time) > FOLLOWED_MS;
  const actions = message.actions?.map((action) => (old ? { ...action, started: false } : action));
  actions?.forEach(noteAction);
  return entry({ ...message, actions, stored: true });
}

async function history(before = "") {
  const page = await api("GET", `/chat/history?conversation=${CONVERSATION}&before=${before}`);
  update({ earlier: page.has_more ? page.offset : null, chatError: null });
  return page.messages.map(restored);
}

/** The hub loads its parser while the sentence is still being typed. It works without, too. */
export const prepare = () => api("POST", "/chat/prepare").catch(() => null);

export async function loadHistory() {
  const since = count;
  try {
    const stored = await history();
    const turns = new Set(stored.map((message) => message.turn));
    // The hub keeps no photos, so those sent from this page are carried over.
    for (const { turn, images } of state.messages?.filter((message) => message.images?.length) ??
      []) {
      Object.assign(stored.find((m) => m.turn === turn && m.role === "user") ?? {}, { images });
    }
    const unknownToHub = ({ key, turn, unanswered }) =>
      (unanswered || key > since) && !turns.has(turn);
    const shown = state.messages ?? (readDraft("unsent") ?? []).map(entry);
    update({ messages: [...stored, ...shown.filter(unknownToHub)], drafts: {} });
    keepUnsent();
  } catch (error) {
    if (!error.status) throw error;
    update({ messages: [], chatError: error });
  }
}

export async function loadEarlier() {
  const before = state.earlier;
  update({ earlier: null });
  try {
    const older = await history(before);
    update({ messages: [...older, ...state.messages] });
  } catch (error) {
    update({ earlier: before });
    toast(error.message);
  }
}

function add(fields) {
  if (!state.messages) return;
  fields.actions?.forEach(noteAction);
  const same = (known) =>
    known.turn === fields.turn &&
    known.role === fields.role &&
    (fields.follow_up ? known.content === fields.content : !known.follow_up);
  if (!fields.turn || !state.messages.some(same)) {
    update({ messages: [...state.messages, entry(fields)] });
  }
}

function amend(key, changes) {
  const amended = (message) => (message.key === key ? { ...message, ...changes } : message);
  if (state.messages) update({ messages: state.messages.map(amended) });
}

export function onChatEvent({ type, payload }) {
  if (payload?.channel !== "webui" || payload.conversation !== CONVERSATION) return;
  const { turn, content } = payload;
  if (type === "raw_input") {
    // The hub's copy may be shorter: it takes a PIN out.
    const ours = state.messages?.find(
      (m) => m.unanswered && !m.turn && m.content.includes(content),
    );
    if (ours) amend(ours.key, { turn, content });
    else add({ role: "user", turn, content });
    keepUnsent();
  } else if (type === "content_delta" && !payload.reset) {
    updateIn("drafts", turn, (state.drafts[turn] ?? "") + content);
  } else if (["content_delta", "tool_call", "agent_error", "agent_output"].includes(type)) {
    updateIn("drafts", turn, undefined);
    if (type === "agent_output") add({ ...payload, role: "assistant" });
  }
}

export function say(content, images = []) {
  const id = `${Date.now()}-${Math.random()}`;
  const message = entry({ role: "user", content, images, id, unanswered: true });
  update({ messages: [...(state.messages ?? []), message] });
  return deliver(message);
}

/** No event repeats a PIN that was sent alone, and it must not stay on the screen. */
async function showAsKept(key, turn) {
  const kept = await api("GET", `/turns/${turn}`).catch(() => null);
  if (kept) amend(key, { content: kept.text || "••••" });
}

/** May be repeated: a hub that remembers the id does not act again. */
export async function deliver({ key, id, content, images }) {
  amend(key, { error: null });
  keepUnsent();
  updateIn("waiting", key, true);
  const body = { message: content, images, conversation: CONVERSATION, client_msg_id: id };
  try {
    const reply = await api("POST", "/chat", body, TURN_MS);
    const { turn } = reply;
    const twin = (other) => other.role === "user" && other.turn === turn && other.key !== key;
    if (state.messages?.some(twin))
      update({ messages: state.messages.filter((m) => m.key !== key) });
    const echoed = state.messages?.some((other) => other.role === "user" && other.turn === turn);
    amend(key, { turn, unanswered: false });
    add({ ...reply, role: "assistant", content: reply.response });
    updateIn("drafts", turn, undefined);
    if (!echoed && /\d/.test(content)) showAsKept(key, turn);
  } catch (error) {
    amend(key, { error });
    update({ drafts: {} });
  } finally {
    keepUnsent();
    updateIn("waiting", key, undefined);
  }
}

/** What was heard and answered joins the conversation, unless events have brought it already. */
export async function sendRecording(file) {
  const key = ++count;
  updateIn("waiting", key, true);
  try {
    const reply = await api("POST", `/voice/turn?conversation=${CONVERSATION}`, file, TURN_MS);
    if (reply.heard) {
      add({ role: "user", turn: reply.turn, content: reply.heard });
      add({ ...reply, role: "assistant", content: reply.response });
    }
    return reply;
  } finally {
    updateIn("waiting", key, undefined);
  }
}

export function stop() {
  api("POST", "/chat/interrupt", { conversation: CONVERSATION }).catch((e) => toast(e.message));
}

export async function undo(action) {
  try {
    const result = await api("POST", `/actions/${encodeURIComponent(action.id)}/undo`);
    add({ role: "assistant", content: "", actions: [result], undoing: true });
  } catch (error) {
    toast(error.message);
  }
}
