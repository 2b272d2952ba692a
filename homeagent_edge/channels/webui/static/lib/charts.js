// History as shapes, in a box that is 100 wide and 100 high.
import { api } from "./api.js";
import { known } from "./words.js";

const SPARK_STEPS = 36;
const SPARKS_AT_ONCE = 40;
const GATHER_MS = 30;

/** The least and the greatest, spread a little where a reading has hardly moved. */
function range(values) {
  const numbers = values.filter(known);
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  const room = Math.max(0, 1 - (high - low)) / 2;
  return [low - room, high + room];
}

/** `{line, area}` as SVG paths. A gap in the values is a gap in both. */
export function curve(values) {
  const [low, high] = range(values);
  const runs = [];
  values.forEach((value, step) => {
    if (!known(value)) return;
    if (!known(values[step - 1])) runs.push([]);
    const point = [(100 * step) / (values.length - 1), 95 - (90 * (value - low)) / (high - low)];
    runs.at(-1).push(point.map((part) => part.toFixed(1)));
  });
  const lines = runs.map((run) => `M${run.join("L")}h0`);
  const areas = runs.map((run, index) => `${lines[index]}V100H${run[0][0]}z`);
  return { line: lines.join(""), area: areas.join("") };
}

/** One path. Even a moment gets a bar that can be seen. */
export function bars(values, high) {
  const width = 100 / values.length;
  const bar = (value, step) =>
    `M${step * width} 100v${-Math.max(8, (95 * value) / high)}h${width * 0.75}V100z`;
  return values.map((value, step) => (value > 0 ? bar(value, step) : "")).join("");
}

export function loadCharts(series, start, steps) {
  return api("GET", `/history/charts?${new URLSearchParams({ series, start, steps })}`);
}

const wanted = [];

async function loadWanted() {
  while (wanted.length) {
    const some = wanted.slice(0, SPARKS_AT_ONCE);
    // A tile is whole without its line, so a failure is left for the device's sheet to explain.
    const reply = await loadCharts(
      some.map(({ series }) => series),
      "-24h",
      SPARK_STEPS,
    ).catch(() => null);
    for (const [index, { resolve }] of some.entries()) resolve(reply?.charts[index].values ?? []);
    wanted.splice(0, some.length);
  }
}

/** The last day of one reading. Tiles that ask together share a request. */
export function lastDay(id, name) {
  if (!wanted.length) setTimeout(loadWanted, GATHER_MS);
  return new Promise((resolve) => wanted.push({ series: `${id}/${name}`, resolve }));
}
