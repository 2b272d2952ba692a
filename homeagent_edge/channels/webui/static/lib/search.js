// Home's search: the page matches parts of names at once, and the hub adds what chat would understand.
import { api } from "./api.js";
import { matching } from "./rooms.js";
import { useEffect, useMemo, useState } from "./ui.js";

const TYPING_MS = 150;
const MAX_LETTERS = 200;

/** `{entries, waiting}`: those of the layout that match, and whether the hub may still add some. */
export function useSearch(layout, query) {
  const words = query.trim();
  const [answer, setAnswer] = useState({ words: "", ids: new Set() });
  useEffect(() => {
    let current = true;
    const ask = async () => {
      const path = `/search?${new URLSearchParams({ q: words.slice(0, MAX_LETTERS) })}`;
      const { devices } = await api("GET", path).catch(() => ({ devices: [] }));
      if (current) setAnswer({ words, ids: new Set(devices) });
    };
    const timer = words && setTimeout(ask, TYPING_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [words, layout]);
  return useMemo(() => {
    const answered = answer.words === words;
    const own = new Set(matching(layout, words));
    const entries = layout.filter((one) => own.has(one) || (answered && answer.ids.has(one.id)));
    return { entries, waiting: Boolean(words) && !answered };
  }, [layout, words, answer]);
}
