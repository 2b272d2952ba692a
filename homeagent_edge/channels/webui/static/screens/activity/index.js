// What happened and why, and what was said.
import {
  api,
  Button,
  capital,
  clock,
  day,
  deviceIcon,
  Empty,
  Field,
  html,
  List,
  Loaded,
  may,
  Page,
  pluginTitle,
  Row,
  replace,
  Section,
  Segments,
  spaced,
  t,
  useLoad,
  usePoll,
  useRef,
  useState,
  useStore,
} from "../../kit/index.js";
import { asked, outcome, withRoom } from "../../lib/words.js";
import Widgets from "../plugins/widgets.js";
import { ExportHistory } from "../shared/export.js";
import { channelName, joined, path } from "../shared/parts.js";
import { answeredBy, Turn } from "./turn.js";

const PAGE = 50;
const POLL_MS = 15_000; // a change made outside the hub has no event of its own
const CHANGES = [
  "action",
  "action_followed_up",
  "approval",
  "agent_output",
  "settings_changed",
  "plugins_changed",
  "rules_changed",
];

/** Every page is read again on news, so that none has a gap or a stale status. */
function usePages(source, field) {
  const wanted = useRef({}).current;
  const load = async () => {
    const items = [];
    for (let page = 0; page < (wanted[source] ?? 1); page++) {
      const before = items.length ? path`&before=${items.at(-1).id}` : "";
      const next = (await api("GET", `${source}limit=${PAGE}${before}`))[field];
      items.push(...next);
      if (next.length < PAGE) return { items, more: false };
    }
    return { items, more: true };
  };
  const from = useLoad(load, CHANGES, source);
  usePoll(from.reload, POLL_MS);
  return {
    ...from,
    earlier: () => {
      wanted[source] = (wanted[source] ?? 1) + 1;
      return from.reload();
    },
  };
}

function Days({ from, row, empty }) {
  const show = ({ items, more }) => {
    const days = new Map();
    for (const item of items) days.set(day(item.time), [...(days.get(day(item.time)) ?? []), item]);
    if (!items.length) return empty;
    return html`${[...days].map(
      ([name, own]) => html`<${Section} key=${name}
        title=${capital(name)}><div class="timeline"><${List}>${own.map(row)}<//></div><//>`,
    )}
      ${more && html`<${Button} onClick=${from.earlier}>${t("Show earlier")}<//>`}`;
  };
  return html`<${Loaded} from=${from}>${show}<//>`;
}

function because(cause, me) {
  if (!cause) return t("By hand, or by another app");
  const someone = cause.user === "household" ? t("Someone at home") : capital(cause.name);
  const values = {
    who: cause.user === me.id ? t("You") : someone,
    channel: channelName(cause.channel),
  };
  const ways = {
    local: t("{who} asked", values),
    model: t("{who} asked the model", values),
    rule: capital(cause.label || t("A rule")),
    scene: capital(cause.label || t("A scene")),
    timer: t("A timer"),
    undo: t("{who} undid a change", values),
    plugin: t("The plugin {name}", cause),
  };
  const elsewhere = ["direct", "local", "model"].includes(cause.via) && cause.channel !== "webui";
  return (ways[cause.via] ?? values.who) + (elsewhere ? t(", through {channel}", values) : "");
}

/** The trail's own words, less what is there for programs: keys, checksums and °C. */
function headline({ kind, summary, status, detail }, device) {
  if (kind === "approval") {
    const answers = {
      approved: t("Approved"),
      declined: t("Declined"),
      withdrawn: t("Withdrawn"),
      refused: t("Wrong PIN"),
    };
    return `${answers[status] ?? capital(status)}: ${summary}`;
  }
  const inDegrees = (name) => device.properties[name]?.unit === "°C";
  if (device && kind !== "admin" && Object.keys(detail.set ?? {}).some(inDegrees))
    return `${device.name}: ${asked(detail.set, device.id)}`;
  const [, plugin, key] =
    summary.match(/^changed the setting (?:plugin\.([^.]+)|core)\.(.+)$/) ?? [];
  if (key)
    return joined(
      t("Changed the setting “{key}”", { key: spaced(key) }),
      plugin && pluginTitle(plugin),
    );
  const [, moved] = summary.match(/^changed area of (.+)$/) ?? [];
  if (moved) return t("Changed the room of {name}", { name: moved });
  return capital(summary.replace(/ \(SHA-256 \w+\)/, ""));
}

function Changes() {
  const me = useStore((state) => state.me);
  const devices = useStore((state) => state.devices) ?? new Map();
  const [only, setOnly] = useState("");
  const from = usePages(only ? path`/audit?device=${only}&` : "/audit?", "entries");
  const readable = ({ via = "", user = "" } = {}) =>
    ["local", "model"].includes(via) &&
    (user === me.id || (may("owner") && /^(household$|plugin:)/.test(user)));
  const row = (entry) => {
    const { id, time, kind, cause, status, detail } = entry;
    const device = devices.get(entry.device);
    const result = kind === "action" && status !== "confirmed" ? outcome({ status }) : {};
    const icon =
      { admin: "settings", approval: "shield" }[kind] ?? (device ? deviceIcon(device) : "activity");
    const trouble = [result.text, result.text && detail.reason].filter(Boolean).join(": ");
    const approver = detail.approved_by && t("Approved by {approved_by}", detail);
    const notes = [
      approver,
      detail.pin && t("With the PIN"),
      detail.unchanged && t("No change"),
      detail.undone && t("Undone"),
    ];
    return html`<${Row} key=${id} icon=${icon}
      tone=${result.tone ?? (kind === "action" ? "done" : "pending")}
      title=${headline(entry, device)}
      detail=${joined(clock(time), because(cause, me), ...notes, trouble)}
      to=${readable(cause ?? {}) ? ["activity", "turn", cause.turn] : undefined} />`;
  };
  const names = [...devices.values()]
    .map((one) => [one.id, withRoom(one)])
    .sort((a, b) => a[1].localeCompare(b[1]));
  const empty = html`<${Empty} icon="activity" title=${t("Nothing has happened yet")}
    action=${html`<${Button} to=${["home"]}>${t("Go home")}<//>`}>
    ${t("Switch something, and you will see here what changed and why.")}
  <//>`;
  return html`${
    names.length > 1 &&
    html`<div class="timeline-filter"><${Field} label=${t("Show")} value=${only} onValue=${setOnly}
      options=${[["", t("Everything")], ...names]} /></div>`
  }
    <${Days} from=${from} row=${row} empty=${empty} />`;
}

function Conversations() {
  const from = usePages("/turns?", "turns");
  const row = ({
    id,
    time,
    text,
    response,
    route,
    channel,
  }) => html`<${Row} key=${id} icon=${route === "model" ? "scene" : "chat"}
    title=${text || response} to=${["activity", "turn", id]}
    detail=${joined(
      clock(time),
      answeredBy(route),
      channel !== "webui" && capital(channelName(channel)),
    )} />`;
  const empty = html`<${Empty} icon="chat" title=${t("Nothing said yet")}
    action=${html`<${Button} to=${["chat"]}>${t("Open the chat")}<//>`}>
    ${t(
      "Each thing that you ask appears here, with how the hub worked it out. What others say is theirs.",
    )}
  <//>`;
  return html`<${Days} from=${from} row=${row} empty=${empty} />`;
}

export default function Activity({ path: [tab = "", id] }) {
  if (tab === "turn" && id) return html`<${Turn} id=${id} />`;
  return html`<${Page} title=${t("Activity")} parent=${["more"]} actions=${html`<${ExportHistory} />`}>
    <${Segments} label=${t("Kind")} value=${tab} onValue=${(next) => replace("activity", next)}
      options=${[["", t("Changes")], ["conversations", t("Conversations")]]} />
    <${Widgets} zone="activity" />
    <${tab === "conversations" ? Conversations : Changes} />
  <//>`;
}
