// What the page knows. Values are replaced, never changed, so a component can compare them.
import { useLayoutEffect, useRef, useState } from "./ui.js";

const blank = () => ({
  me: undefined, // null once known to be signed out
  trouble: "", // why the hub cannot be followed right now
  asleep: false, // events may have been missed, and nothing has been read since
  status: { notices: [] },
  devices: null, // a Map by id, once loaded
  kinds: null, // those of the devices, by name
  areas: null, // the rooms, in their order on Home
  layout: null, // their order on the page
  chosen: { favourites: [], hidden: [] }, // this person's own Home, as device ids
  devicesError: null,
  commands: {}, // by device: the last command from this page, until it is confirmed
  actions: {}, // by id: the latest news of each action
  undone: {}, // by id: actions that have been undone since the chat was read
  approvals: [],
  messages: null,
  chatError: null,
  earlier: null, // where older history starts, if there is any
  drafts: {}, // by turn: what the model has written so far
  waiting: {}, // by message: those sent and not yet answered
  talk: null, // see talk.js
  holding: false, // a finger is on the microphone
  talkProblem: null,
  question: null, // what `confirm` is asking
  toast: null,
});

const initial = () => ({
  ...blank(),
  setup: "claimed", // asked of the hub when nobody is signed in
  route: { name: "home", path: [] },
  ui: { widgets: [], overlays: [], themes: [], languages: [] }, // what plugins contribute
  language: null, // the pack in use
  sheets: [], // those that are open, the topmost last
  installOffer: null,
});

/** @type {{[key in keyof ReturnType<typeof initial>]: any}} */
export const state = initial();
const listeners = new Set();
const watchers = new Set();

export function update(changes) {
  Object.assign(state, changes);
  for (const watcher of watchers) watcher();
}

/** Set one key of an object in the state, or remove it if the value is undefined. */
export function updateIn(name, key, value) {
  const { [key]: _, ...others } = state[name];
  update({ [name]: value === undefined ? others : { ...others, [key]: value } });
}

export function signedOut() {
  update({ ...blank(), me: null });
}

/** `action` is `{label, run}`, such as an undo. */
export function toast(text, action) {
  update({ toast: { text, action } });
}

/** Hear each event of the hub's, until the function that is returned is called. */
export function listen(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function announce(event) {
  for (const listener of listeners) listener(event);
}

/** The picked part of the state. The component is drawn again only when that part changes. */
export function useStore(pick) {
  const [, redraw] = useState();
  const value = pick(state);
  const latest = useRef();
  latest.current = { pick, value };
  useLayoutEffect(() => {
    const watcher = () => latest.current.pick(state) === latest.current.value || redraw({});
    watchers.add(watcher);
    return () => watchers.delete(watcher);
  }, []);
  return value;
}
