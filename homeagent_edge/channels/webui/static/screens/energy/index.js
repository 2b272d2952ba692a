// The home's electricity: now, by day and by device.
import {
  amount,
  Button,
  Card,
  calendar,
  dayNumber,
  duration,
  Empty,
  html,
  List,
  Loaded,
  may,
  number,
  Page,
  Row,
  replace,
  Section,
  Segments,
  t,
  useLoad,
  usePoll,
  useState,
} from "../../kit/index.js";
import { known } from "../../lib/words.js";
import { ExportHistory } from "../shared/export.js";
import { joined } from "../shared/parts.js";

const POWER_MS = 5000;
const USE_MS = 60_000;
const MOSTLY = 0.9;
const DAYS = { today: 1, week: 7, month: 30 };
const CHANGES = ["devices_changed", "settings_changed", "plugins_changed"];

const kwh = (value) => amount(value, "kWh");
const longDate = (date) => calendar(date, { weekday: "long", day: "numeric", month: "long" });

function money(cost, currency) {
  if (!known(cost)) return "";
  const figure = number(cost, 2, 2);
  return /^\p{Sc}$/u.test(currency) ? currency + figure : `${figure} ${currency}`.trim();
}

/** So many whole days of the home's, ending with today. */
function firstDay(days) {
  const first = dayNumber(new Date()) - days + 1;
  return new Date(first * 86_400_000).toISOString().slice(0, 10);
}

function Power() {
  const { data, reload } = useLoad("/energy/power", CHANGES);
  usePoll(reload, POWER_MS);
  return html`<p>${t("Right now")}
    <strong>${known(data?.watts) ? amount(data.watts, "W") : "–"}</strong></p>`;
}

function ByDay({ days, picked, onPick }) {
  const most = Math.max(...days.map((day) => day.kwh)) || 1;
  const short = days.length <= DAYS.week;
  const column = (day) => html`<button key=${day.date} aria-pressed=${day === picked}
    aria-label="${longDate(day.date)}: ${kwh(day.kwh)}" onClick=${() => onPick(day === picked ? null : day.date)}>
    ${short && number(day.kwh)}
    <span style=${{ height: `${(100 * Math.max(0, day.kwh)) / most}px` }} />
  </button>`;
  const ticks = short ? days : [days[0], days[days.length >> 1], days.at(-1)];
  const form = short ? { weekday: "short" } : { day: "numeric", month: "short" };
  return html`<${Section} title=${t("By day")}><${Card}>
    <div class="energy-days ${short ? "short" : ""}">
      <div role="group" aria-label=${t("By day")}>${days.map(column)}</div>
      <p aria-hidden="true">${ticks.map(({ date }) => html`<span>${calendar(date, form)}</span>`)}</p>
    </div>
  <//><//>`;
}

function ByDevice({ use, picked }) {
  const index = use.days.indexOf(picked);
  const shares = use.devices
    .map((one) => (picked ? { ...one, kwh: one.days[index], cost: null } : one))
    .sort((a, b) => b.kwh - a.kwh);
  const row = (one) => html`<${Row} key=${one.device} title=${one.name} to=${["home", one.device]}
    value=${kwh(one.kwh)}
    detail=${html`${joined(
      money(one.cost, use.currency),
      one.estimated && t("Worked out from its power"),
      !one.counted && t("Not added to the total"),
    )}<span class="energy-share" style=${{ width: `${(100 * Math.max(0, one.kwh)) / (shares[0].kwh || 1)}%` }} />`} />`;
  const [unknown, apart] = [use.unknown, use.left_out].map((names) => names.join(", "));
  const basis = {
    main_meter: t("The total is the main meter's."),
    largest_meter: t("The total is the largest meter's, which may include the others."),
    sum: t("The total counts only the devices that measure their use."),
  };
  const recorded = Math.max(...use.devices.map((one) => one.known_seconds));
  const partly = recorded < MOSTLY * (use.end - use.start);
  const note = [
    partly && t("There are readings for only {time} of this span.", { time: duration(recorded) }),
    basis[use.basis],
    unknown && t("Nothing is known of: {names}.", { names: unknown }),
    apart && t("Not counted as use: {names}.", { names: apart }),
  ];
  return html`<${Section} title=${t("By device")} note=${note.filter(Boolean).join(" ")}>
    <${List} label=${t("By device")}>${shares.map(row)}<//><//>`;
}

function Use({ use, title }) {
  const [date, pick] = useState(null);
  if (!use.devices.length) {
    return html`<${Empty} icon="plug" title=${t("No use is recorded")}>
      ${t("A plug or a meter that reports power or energy appears here by itself.")}<//>`;
  }
  const picked = use.days.find((day) => day.date === date);
  const total = picked ?? use;
  return html`
    <${Card}><div class="energy-totals">
      <p role="status">${picked ? longDate(picked.date) : title}
        <strong>${known(total.kwh) ? kwh(total.kwh) : "–"}</strong>${money(total.cost, use.currency)}</p>
      <${Power} />
    </div><//>
    ${use.days.length > 1 && html`<${ByDay} days=${use.days} picked=${picked} onPick=${pick} />`}
    <${ByDevice} use=${use} picked=${picked} />
    ${
      may("owner") &&
      html`<${Button} to=${["settings", "history"]}>
        ${known(use.cost) ? t("Change the price or the meter") : t("Set a price, to see costs")}<//>`
    }
  `;
}

export default function Energy({ path: [given] }) {
  const span = Object.hasOwn(DAYS, given) ? given : "week";
  const use = useLoad(`/energy?start=${firstDay(DAYS[span])}`, CHANGES);
  usePoll(use.reload, USE_MS);
  const titles = { today: t("Today"), week: t("7 days"), month: t("30 days") };
  return html`<${Page} title=${t("Energy")} parent=${["more"]} actions=${html`<${ExportHistory} />`}>
    <${Segments} label=${t("Time span")} value=${span} options=${Object.entries(titles)}
      onValue=${(next) => replace("energy", next)} />
    <${Loaded} from=${use}>${(data) => html`<${Use} use=${data} title=${titles[span]} />`}<//>
  <//>`;
}
