// What was typed and not yet saved. It outlasts a closed sheet or a reload, but not the tab.
import { state } from "./store.js";
import { useRef, useState } from "./ui.js";

const PREFIX = "draft ";
const stored = (key) => `${PREFIX}${state.me?.id} ${key}`;

export function readDraft(key) {
  try {
    return JSON.parse(sessionStorage.getItem(stored(key)) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** With no value, the draft is dropped. */
export function keepDraft(key, value) {
  if (!state.me) return;
  try {
    if (value === undefined) sessionStorage.removeItem(stored(key));
    else sessionStorage.setItem(stored(key), JSON.stringify(value));
  } catch {} // storage is switched off or full, and the field still holds the text
}

/** Drops all but those of whoever is signed in. */
export function dropDrafts() {
  try {
    for (const key of Object.keys(sessionStorage)) {
      if (key.startsWith(PREFIX) && !key.startsWith(stored(""))) sessionStorage.removeItem(key);
    }
  } catch {}
}

/** Like `useState`, for any JSON value. Setting it back to `blank` drops the draft. */
export function useDraft(key, blank, isSecret = (_value) => false) {
  const [value, setValue] = useState(() => readDraft(key) ?? blank);
  const latest = useRef(value);
  const set = (next) => {
    latest.current = typeof next === "function" ? next(latest.current) : next;
    const untouched = JSON.stringify(latest.current) === JSON.stringify(blank);
    keepDraft(key, untouched || isSecret(latest.current) ? undefined : latest.current);
    setValue(latest.current);
  };
  return [value, set];
}
