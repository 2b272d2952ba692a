// What a serial port is saying, as it says it.
import { Button, html, Icon, Notice, send, t, useEffect, useState } from "../../kit/index.js";
import { batchesOf } from "../../lib/stream.js";

const LINES = 6;
const MAX_VALUES = 24;

async function* events(body, signal) {
  const options = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal,
  };
  for await (const batch of batchesOf(await send("/drivers/serial/preview", options))) yield* batch;
}

function heard(old, event) {
  if (!("line" in event)) return { ...old, ...event };
  const values = new Map(
    [...new Map([...old.values, ...Object.entries(event.values)])].slice(0, MAX_VALUES),
  );
  return { lines: [...old.lines, event.line].slice(-LINES), values };
}

/** Opening a port can reset a board, so only a tap starts it. `children(values)` draws what was named in the lines. */
export function Preview({ port, baud, framing, atOnce, children }) {
  const blank = { lines: [], values: new Map() };
  const [listening, listen] = useState(atOnce);
  const [{ lines, values, noise, problem }, set] = useState(blank);
  useEffect(() => {
    if (!listening) return;
    const controller = new AbortController();
    const follow = async () => {
      for await (const event of events({ port, baud, framing }, controller.signal))
        set((old) => heard(old, event));
    };
    const end = (error) => {
      if (controller.signal.aborted) return;
      if (error) set((old) => ({ ...old, problem: error.message }));
      listen(false);
    };
    set(blank);
    // The hub needs a moment to let go of the port at its last speed.
    const timer = setTimeout(() => follow().then(end, end), 300);
    return () => {
      clearTimeout(timer);
      return controller.abort();
    };
  }, [listening, port, baud, framing]);
  return html`<div class="card add-preview">
    <header>
      <h2>${t("What it sends")}</h2>
      <${Button} kind="plain" icon=${listening ? "pause" : "play"}
        onClick=${() => listen(!listening)}>
        ${listening ? t("Stop") : t("Listen")}
      <//>
    </header>
    ${
      lines.length > 0 &&
      html`<div class="add-lines" role="log" aria-live="off">
        ${lines.map((line) => html`<p>${line}</p>`)}</div>`
    }
    ${
      listening &&
      !lines.length &&
      !noise &&
      !problem &&
      html`<p class="note add-waiting"><${Icon} name="pending" />
        ${t(
          "Listening. If nothing comes, try another speed, or press the board's reset button.",
        )}</p>`
    }
    ${
      noise &&
      html`<${Notice}>
        ${t("What arrives is not text. The speed is probably wrong: try another.")}<//>`
    }
    ${problem && html`<${Notice} tone="failed">${problem}<//>`}
    ${children(values)}
  </div>`;
}
