// Reading from the hub and staying current, and running what a tap asks for.
import { api } from "./api.js";
import { labelled } from "./plain.js";
import { listen, toast } from "./store.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./ui.js";

const GATHER_MS = 150;

/** Calls `handle(payload, type)`. The type "connected" follows each reconnection. */
export function useEvent(types, handle) {
  const latest = useRef();
  latest.current = ({ type, payload }) => types.includes(type) && handle(payload, type);
  useLayoutEffect(() => listen((event) => latest.current(event)), []);
}

/**
 * `{data, error, reload}` for a path under /api/v1, read again after any of `events` and after a
 * reconnection. `source` may be null to wait, or an async function that is run anew when `key` changes.
 */
export function useLoad(source, events = [], key = typeof source === "function" ? "" : source) {
  const [result, setResult] = useState({});
  const own = useRef({ asked: 0, shown: 0 }).current;
  own.read = async () => {
    if (!source) return;
    const turn = ++own.asked;
    const reading = typeof source === "function" ? source() : api("GET", source);
    const news = await reading.then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    if (turn < own.shown) return;
    own.shown = turn;
    // What was read stays through an outage, which the banner explains.
    const keep = (old) => old.key === key && old.data !== undefined && news.error?.status === 0;
    setResult((old) => (keep(old) ? old : { key, ...news }));
  };
  const cancel = () => {
    clearTimeout(own.timer);
    own.timer = null;
  };
  useLayoutEffect(() => {
    own.read();
    return cancel;
  }, [key]);
  useEvent([...events, "connected"], () => {
    own.timer ??= setTimeout(() => {
      cancel();
      return own.read();
    }, GATHER_MS);
  });
  const { data, error } = result.key === key ? result : {};
  return { data, error, reload: () => own.read() };
}

/** `[run, busy]`. `run` ignores a second tap, and shows a failure as a toast. */
export function useAction(action) {
  const [busy, setBusy] = useState(false);
  const running = useRef(false);
  const run = async (...values) => {
    if (running.current) return;
    try {
      const result = action(...values);
      if (!(result instanceof Promise)) return;
      running.current = true;
      setBusy(true);
      await result;
    } catch (error) {
      toast(labelled(error.message));
    }
    running.current = false;
    setBusy(false);
  };
  return [run, busy];
}

/** The time in milliseconds, drawn anew at this interval. */
export function useNow(milliseconds) {
  const [, redraw] = useState();
  useEffect(() => {
    const timer = setInterval(() => redraw({}), milliseconds);
    return () => clearInterval(timer);
  }, [milliseconds]);
  return Date.now();
}

const ARMING_MS = 500;

/** False at first: a button that appears under a finger must not take the rest of a double tap. */
export function useArmed() {
  const [armed, arm] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => arm(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  return armed;
}

const FINGER_PIXELS = 24;
/** @type {{timeStamp: number, screenX: number, screenY: number} | null} */
let lastTap = null;

/** For a button that moves or removes its row: whatever slides under the finger must not take a double tap's rest. */
export const singleTap = (action) => (event) => {
  const { timeStamp, screenX, screenY, detail: pointed } = event;
  lastTap = pointed ? { timeStamp, screenX, screenY } : null;
  return action();
};

function dropSecondTap(event) {
  const again =
    lastTap &&
    event.timeStamp - lastTap.timeStamp < ARMING_MS &&
    Math.hypot(event.screenX - lastTap.screenX, event.screenY - lastTap.screenY) < FINGER_PIXELS;
  if (!again) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", dropSecondTap, { capture: true });

/** Calls `action` at this interval while the page is seen. With no interval, never. */
export function usePoll(action, milliseconds) {
  const latest = useRef();
  latest.current = action;
  useEffect(() => {
    const timer =
      milliseconds && setInterval(() => document.hidden || latest.current(), milliseconds);
    return () => clearInterval(timer);
  }, [milliseconds]);
}
