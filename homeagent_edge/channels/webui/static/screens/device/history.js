import {
  api,
  clock,
  dated,
  duration,
  html,
  Loaded,
  plural,
  Segments,
  t,
  useLoad,
  usePoll,
  useState,
  when,
} from "../../kit/index.js";
import { bars, curve, loadCharts } from "../../lib/charts.js";
import { known, label, sensed, valueWords } from "../../lib/words.js";
import { ExportLink } from "../shared/export.js";

const REFRESH_MS = 60_000;
const STEPS = { "-24h": 96, "-7d": 84, "-30d": 90 };

/** What can be drawn, with what the device is for first. */
function charted(device) {
  const drawable = (name) => {
    const { type, setting, reported } = device.properties[name] ?? {};
    return (
      ["number", "boolean"].includes(type) &&
      !setting &&
      reported !== false &&
      name !== "color_temp"
    );
  };
  const own = device.kind === "lock" ? ["locked"] : ["on", "position"];
  const names = new Set(
    [...own, ...sensed(device), ...Object.keys(device.properties)].filter(drawable),
  );
  return device.kind === "button" ? ["press", ...names] : [...names];
}

/** A step that is only partly known would count in full, so the time spent on is asked for. */
async function loadPast(device, name, start) {
  const query = new URLSearchParams({ device: device.id, property: name, start });
  const timed = device.properties[name]?.type === "boolean";
  const [reply, whole] = await Promise.all([
    loadCharts(`${device.id}/${name}`, start, STEPS[start]),
    timed && api("GET", `/history/summary?${query}`),
  ]);
  return {
    ...reply,
    secondsOn: whole?.summary ? whole.summary.mean * whole.summary.known_seconds : 0,
  };
}

/** The shapes of a chart, words for one step's value, and words for the whole of it. */
function figure(device, name, { values, minimum, maximum }, step, secondsOn) {
  if (name === "press") {
    const total = values.reduce((sum, value) => sum + value, 0);
    const words = (count) => plural(count, "{n} press", "{n} presses");
    return { bars: bars(values, Math.max(...values)), words, summary: words(total) };
  }
  const say = (value) => valueWords(device, name, value);
  if (device.properties[name].type === "boolean") {
    const lasted = (seconds) =>
      seconds
        ? t("{state} for {time}", { state: say(true), time: duration(Math.max(1, seconds)) })
        : say(false);
    const words = (share) => lasted(Math.min(share * step, secondsOn));
    return { bars: bars(values, 1), words, summary: lasted(secondsOn) };
  }
  const extremes = [...values, ...minimum, ...maximum].filter(known);
  const [low, high] = [Math.min(...extremes), Math.max(...extremes)].map(say);
  const summary = low === high ? low : t("{low} to {high}", { low, high });
  return { ...curve(values), words: say, summary };
}

function Chart({
  device,
  name,
  reply: {
    charts: [chart],
    start,
    end,
    step,
    simulated,
    secondsOn,
  },
}) {
  const [at, point] = useState(null);
  const { values } = chart;
  if (!values.some(known))
    return html`<p class="device-blank">
      ${t("Nothing was recorded in this time. Look again later.")}</p>`;
  /** @type {{ area?: string, line?: string, bars?: string, words: Function, summary: string }} */
  const shape = figure(device, name, chart, step, secondsOn);
  const follow = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    point(
      Math.max(
        0,
        Math.min(values.length - 1, Math.floor(((clientX - left) / width) * values.length)),
      ),
    );
  };
  const short = end - start < 2 * 86400;
  const tick = (share) => {
    const time = start + share * (end - start);
    return html`<span>
      ${
        share === 1
          ? t("Now")
          : short
            ? clock(time)
            : dated(time, { day: "numeric", month: "short" })
      }
      </span>`;
  };
  const pointed = at !== null && (known(values[at]) ? shape.words(values[at]) : t("Not known"));
  return html`<figure class="device-chart">
    <figcaption>
      <strong>${pointed || shape.summary}</strong>
      ${pointed ? when(start + at * step) : simulated && t("Simulated")}
    </figcaption>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img"
      aria-label="${label(name)}: ${shape.summary}"
      onPointerDown=${follow} onPointerMove=${follow} onPointerLeave=${() => point(null)}>
      <path class="rules" d="M0 5H100M0 50H100M0 100H100" />
      <path class="area" d=${shape.area} /><path class="curve" d=${shape.line} /><path class="bars"
        d=${shape.bars} />
      ${pointed && html`<path class="cursor" d="M${(100 * (at + 0.5)) / values.length} 0V100" />`}
    </svg>
    <p>${[0, 1 / 3, 2 / 3, 1].map(tick)}</p>
  </figure>`;
}

export function History({ device }) {
  const names = charted(device);
  const [picked, pick] = useState();
  const [start, setStart] = useState("-24h");
  const name = names.includes(picked) ? picked : names[0];
  const past = useLoad(
    name && (() => loadPast(device, name, start)),
    [],
    `${device.id}/${name} ${start}`,
  );
  usePoll(past.reload, REFRESH_MS);
  if (!name) return null;
  return html`<section class="device-history">
    <header>
      <h3>${t("History")}</h3>
      ${
        names.length > 1 &&
        html`<select aria-label=${t("Reading")} value=${name}
            onChange=${({ target }) => pick(target.value)}>
          ${names.map((one) => html`<option value=${one}>${label(one)}</option>`)}
        </select>`
      }
    </header>
    <div>
      <${Loaded} from=${past}>
        ${(reply) => html`<${Chart} device=${device} name=${name} reply=${reply} />`}<//>
    </div>
    <${Segments} label=${t("Time span")} value=${start} onValue=${setStart}
      options=${[["-24h", t("Day")], ["-7d", t("Week")], ["-30d", t("Month")]]} />
    ${
      past.data &&
      html`<${ExportLink} kind="plain" query=${{ device: device.id, property: name, start }}>
        ${t("Export these readings")}<//>`
    }
  </section>`;
}
