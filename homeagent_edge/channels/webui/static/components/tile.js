import {
  capital,
  deviceIcon,
  href,
  html,
  Icon,
  may,
  Switch,
  t,
  useEffect,
  useNow,
  useState,
  useStore,
} from "../kit/index.js";
import { curve, lastDay } from "../lib/charts.js";
import { command } from "../lib/home.js";
import { isRunning } from "../lib/kinds.js";
import { alarmed, standsOpen } from "../lib/rooms.js";
import { known, outcome, readings, sensed, withRoom } from "../lib/words.js";
import { canSet, controls, isWide } from "./controls.js";

const SPARK_MS = 15 * 60_000;

/** How the last command stands, what it still waits for, and whether another can be given. */
export function useStanding(device) {
  const sent = useStore((state) => state.commands[device.id]);
  const offline = useStore((state) => Boolean(state.trouble));
  const why = device.problem && `${device.problem.replace(/\.$/, "")}.`;
  const away = {
    tone: "unavailable",
    text: t("Out of reach"),
    detail: why ?? t("Check its power."),
  };
  const silent = why && { tone: "waiting", text: t("Needs a look"), detail: why };
  const news = device.available ? (sent && outcome(sent)) || silent : away;
  return {
    news,
    pending: news?.tone === "pending" ? sent.set : null,
    disabled: offline || !device.available,
  };
}

export function News({ news }) {
  return html`<p class="news" role="status" data-status=${news?.tone}>
    ${news && html`<strong><${Icon} name=${news.tone} />${news.text}</strong>`}
    ${news?.detail && capital(news.detail)}
  </p>`;
}

export function Power({ device, disabled }) {
  return (
    canSet(device, "on") &&
    !device.properties.on.setting &&
    html`<${Switch} label=${device.name} checked=${device.state.on} disabled=${disabled}
      onChange=${(on) => void command(device, { on })} />`
  );
}

export function Badge({ device }) {
  const { on, occupancy, color } = device.state;
  const active = isRunning(device) || occupancy || standsOpen(device);
  const look = alarmed(device) ? "alarm" : active ? "active" : "";
  const tinted =
    on && /^#[0-9a-f]{6}$/i.test(color)
      ? { "--glow": `color-mix(in srgb, ${color} 50%, #fff)` }
      : {};
  return html`<span class="badge ${device.available ? look : ""}" style=${tinted}>
    <${Icon} name=${deviceIcon(device)} />
  </span>`;
}

function Sparkline({ id, name }) {
  const [values, setValues] = useState([]);
  const period = Math.floor(useNow(SPARK_MS) / SPARK_MS);
  useEffect(() => void lastDay(id, name).then(setValues), [name, period]);
  const { line } = values.filter(known).length > 1 ? curve(values) : {};
  return (
    line &&
    html`<svg class="sparkline" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      <path class="curve" d=${line} />
    </svg>`
  );
}

export function Tile({ id }) {
  const device = useStore((state) => state.devices?.get(id));
  return device && html`<${DeviceTile} device=${device} />`;
}

function DeviceTile({ device }) {
  const { news, pending, disabled } = useStanding(device);
  const moved = useStore(
    ({ chosen }) => chosen.favourites.includes(device.id) || chosen.hidden.includes(device.id),
  );
  const name = moved ? withRoom(device) : device.name;
  const foot = device.available && controls(device, pending);
  const charted =
    device.available &&
    ["sensor", "climate"].includes(device.kind) &&
    may("member") &&
    sensed(device).find((name) => typeof device.state[name] === "number");
  return html`<li class="tile ${isWide(device) ? "wide" : ""}" data-kind=${device.kind} data-status=${news?.tone ?? "done"}
    aria-busy=${Boolean(pending)}>
    <a class="face" href=${href("home", device.id)}>
      <${Badge} device=${device} />
      <span class="name" dir="auto">${name}</span>
      ${device.available && html`<span class="reading">${readings(device).join(" · ")}</span>`}
      ${charted && html`<${Sparkline} id=${device.id} name=${charted} />`}
    </a>
    <${Power} device=${device} disabled=${disabled} />
    <${News} news=${news} />
    ${foot && html`<fieldset class="foot" disabled=${disabled}>${foot}</fieldset>`}
  </li>`;
}
