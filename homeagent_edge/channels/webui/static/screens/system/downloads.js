// Fetching the models that memory and speech run on the hub. For owners.
import {
  api,
  Button,
  bytes,
  Card,
  capital,
  html,
  Section,
  Tag,
  t,
  useLoad,
  usePoll,
  useRef,
} from "../../kit/index.js";
import { Meter } from "../shared/parts.js";

const POLL_MS = 1000;
const busy = ({ state }) => ["waiting", "fetching", "converting"].includes(state);

/** `[title, what it is for]` */
function words({ name, description }) {
  const known = {
    embeddings: [t("Search by meaning"), t("Finds “car” when you ask about the “vehicle”.")],
    "whisper-tiny": [t("Hearing, small"), t("For a hub with under 2 GB of memory.")],
    "whisper-base": [t("Hearing, larger"), t("More exact. For a hub with 2 GB of memory or more.")],
    "piper-ljspeech": [t("A natural English voice"), t("For a hub with 2 GB of memory or more.")],
  };
  return known[name] ?? [name, description];
}

function Download({ entry, reload }) {
  const { name, state, fetched, size, error } = entry;
  const [title, purpose] = words(entry);
  const fetch = () => api("POST", "/downloads", { names: [name] }).then(reload);
  const action = state === "failed" ? t("Try again") : t("Fetch");
  const doing = {
    waiting: t("Waiting for its turn…"),
    fetching: size
      ? t("{part} of {whole}", { part: bytes(fetched), whole: bytes(size) })
      : bytes(fetched),
    converting: t("Getting it ready. This can take a few minutes…"),
    missing: size ? `${purpose} ${bytes(size)}.` : purpose,
  };
  return html`<div class="stack">
    <div class="spread">
      <div><strong>${title}</strong><p class="note">${doing[state] ?? purpose}</p></div>
      ${state === "ready" && html`<${Tag} tone="done">${t("Ready")}<//>`}
      ${
        state !== "ready" &&
        !busy(entry) &&
        html`<${Button} label="${action}: ${title}"
          onClick=${fetch}>${action}<//>`
      }
    </div>
    ${
      busy(entry) &&
      html`<${Meter} label=${title}
        value=${state === "fetching" ? fetched : undefined} max=${size} />`
    }
    ${error && html`<p class="note error" role="alert">${capital(error)}</p>`}
  </div>`;
}

/** Those that `fits` picks by name. With `untilReady`, one that was there from the start is left out. */
export function Downloads({ title, fits, untilReady }) {
  const { data, reload } = useLoad("/downloads", ["plugins_changed"]);
  const lacked = useRef(new Set()).current;
  const entries = data?.downloads.filter(({ name }) => fits(name)) ?? [];
  for (const { name, state } of entries) if (state !== "ready") lacked.add(name);
  usePoll(reload, entries.some(busy) && POLL_MS);
  const shown = entries.filter(({ name }) => !untilReady || lacked.has(name));
  return (
    shown.length > 0 &&
    html`<${Section} title=${title}
      note=${t("Fetched once from the internet. After that it all runs on the hub.")}>
      <${Card}>${shown.map(
        (entry) => html`<${Download} key=${entry.name} entry=${entry}
          reload=${reload} />`,
      )}<//>
    <//>`
  );
}
