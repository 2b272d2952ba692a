// Keeps the store in step with the hub: everything is read on connecting, and events follow.
import { api, readInOrder } from "./api.js";
import { loadHistory, onChatEvent } from "./chat.js";
import { dropDrafts } from "./drafts.js";
import { loadFavourites } from "./favourites.js";
import { forgetCommandsUnderWay, loadApprovals, loadDevices, onHomeEvent } from "./home.js";
import { choose, loadLooks } from "./looks.js";
import { unsubscribe } from "./push.js";
import { replace } from "./route.js";
import { announce, signedOut, state, update } from "./store.js";
import { eventBatches } from "./stream.js";
import { t } from "./text.js";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;
const TICK_MS = 2000;
const NAP_MS = 15_000;

const loadStatus = () => readInOrder("/status", (status) => update({ status }));
const loadMe = () => readInOrder("/me", (me) => update({ me }));
const EVERYTHING = [
  loadStatus,
  loadLooks,
  loadFavourites,
  loadDevices,
  loadApprovals,
  loadHistory,
  forgetCommandsUnderWay,
];
const RELOADS = {
  approval: [loadApprovals],
  devices_changed: [loadDevices],
  favourites_changed: [loadFavourites],
  forgotten: [loadHistory],
  notices_changed: [loadStatus],
  plugins_changed: EVERYTHING,
  plugin_ui_changed: [loadLooks],
  settings_changed: [loadStatus, loadMe],
};

/** @type {AbortController | null} */
let current = null;
let retry = 0;
let connections = 0;

function pause() {
  clearTimeout(retry);
  current?.abort();
  current = null;
}

/** Whether anyone is signed in. If not, the hub may be waiting for its first owner. */
async function identify() {
  try {
    await loadMe();
    dropDrafts(); // of someone whose session ended without signing out in this tab
    update({ setup: "claimed" });
  } catch (error) {
    if (error.status !== 401) throw error;
    update({ setup: (await api("GET", "/setup")).state, me: null, trouble: "" });
  }
  return Boolean(state.me);
}

export async function resume(wait = FIRST_RETRY_MS) {
  pause();
  const mine = new AbortController();
  current = mine;
  try {
    if (!(await identify())) return;
    let reloads = EVERYTHING;
    for await (const events of eventBatches(mine)) {
      for (const event of events) {
        onHomeEvent(event);
        onChatEvent(event);
        announce(event);
      }
      // Later events wait meanwhile, so that none is overwritten by an older snapshot.
      const due = new Set([...reloads, ...events.flatMap((event) => RELOADS[event.type] ?? [])]);
      await Promise.all([...due].map((load) => load()));
      if (mine !== current) return; // given up meanwhile, so what it read may be out of date
      if (state.trouble || state.asleep) update({ trouble: "", asleep: false });
      if (reloads.length && connections++) announce({ type: "connected" });
      reloads = [];
      wait = 0;
    }
  } catch (error) {
    if (mine !== current || state.me === null) return;
    mine.abort();
    if (wait) update({ trouble: error.message });
    const next = Math.min(wait * 2 || FIRST_RETRY_MS, LAST_RETRY_MS);
    retry = setTimeout(() => resume(next), wait);
  }
}

export async function signIn(username, password, remember = true) {
  pause(); // a stream of the session before may be refused meanwhile
  try {
    await api("POST", "/login", { username, password, remember });
    choose("remember", remember ? "yes" : "no");
    await identify();
  } catch (error) {
    throw error.status === 401 ? new Error(t("That name or password is wrong.")) : error;
  } finally {
    resume();
  }
}

export async function signOut() {
  await unsubscribe();
  await api("POST", "/logout");
  pause();
  signedOut();
  dropDrafts();
  replace("home");
}

// A browser allows six connections to a host, so a page that nobody sees gives its stream up.
function wake() {
  update({ asleep: true });
  if (document.hidden) pause();
  else resume();
}

document.addEventListener("visibilitychange", wake);
addEventListener("online", wake);

// A closed lid gives no event, and leaves a dead stream that looks open.
let ticked = Date.now();
setInterval(() => {
  if (Date.now() - ticked > NAP_MS) wake();
  ticked = Date.now();
}, TICK_MS);
