import { api, Button, capital, html, Icon, singleTap, t, useNow, when } from "../kit/index.js";
import { useTimers } from "./ringing.js";

const COUNTS_DOWN_SECONDS = 3 * 3600;

function digits(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (part) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

/** It counts from when it was read, since a phone's clock and the hub's may differ. */
function Timer({ timer, read }) {
  const now = useNow(500);
  const left = Math.max(
    0,
    Math.ceil(timer.seconds_left - (timer.paused ? 0 : (now - read) / 1000)),
  );
  const name = capital(timer.name || timer.title.replace(/^The (timer to )?/, ""));
  const ask = (method, body) => () => api(method, `/timers/${encodeURIComponent(timer.id)}`, body);
  const distant = timer.due && left > COUNTS_DOWN_SECONDS;
  return html`<li>
    <${Icon} name="timer" />
    <p>${name}${distant && html`<small role="timer">${capital(when(timer.due))}</small>`}</p>
    ${!distant && html`<span role="timer">${digits(left)}</span>`}
    ${
      timer.kind === "timer" &&
      (timer.seconds > 0 || timer.paused) &&
      html`<${Button} kind="plain" icon=${timer.paused ? "play" : "pause"}
          onClick=${ask("PATCH", { paused: !timer.paused })}
        label=${timer.paused ? t("Resume {name}", { name }) : t("Pause {name}", { name })} />`
    }
    <${Button} kind="plain" icon="close" label=${t("Cancel {name}", { name })}
      onClick=${singleTap(ask("DELETE"))} />
  </li>`;
}

export function Timers() {
  const { data } = useTimers();
  return (
    data?.timers.length > 0 &&
    html`<ul class="timers" aria-label=${t("Timers")}>
      ${data.timers.map(
        (timer) => html`<${Timer} key=${timer.id} timer=${timer}
          read=${data.read} />`,
      )}
    </ul>`
  );
}
