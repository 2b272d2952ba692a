import {
  api,
  Button,
  confirm,
  deviceIcon,
  Empty,
  Field,
  Form,
  html,
  List,
  Loaded,
  Page,
  Row,
  Segments,
  Sheet,
  t,
  toast,
  useLoad,
  useState,
  useStore,
} from "../../kit/index.js";
import { readings } from "../../lib/words.js";
import { lines, path } from "../shared/parts.js";

const kinds = () => ({
  flag: [t("On or off"), t("Such as a guest mode.")],
  choice: [t("Choice"), t("One of several, such as day, evening and night.")],
  number: [t("Number"), t("Such as a temperature that you find comfortable.")],
  counter: [t("Counter"), t("Counts up from 0.")],
});

/** The form's text as the hub takes it. */
function fields(kind, { name, options, unit, ...range }) {
  if (kind === "choice") return { name, options: lines(options) };
  if (kind !== "number") return { name };
  const numbers = Object.entries(range).map(([key, text]) => [key, text ? Number(text) : null]);
  return { name, unit, ...Object.fromEntries(numbers) };
}

function Editor({ mode, done, onClose }) {
  const [kind, setKind] = useState(mode.kind ?? "flag");
  const own = path`/modes/${mode.id}`;
  const save = async (values) => {
    if (mode.id) await api("PATCH", own, fields(kind, values));
    else await api("POST", "/modes", { kind, ...fields(kind, values) });
    await done(t("Saved."));
  };
  const remove = async () => {
    const { dependents } = await api("GET", path`/devices/${mode.id}/dependents`);
    const what = dependents.map(({ label }) => label).join(", ");
    const text = what && t("This will stop working: {what}.", { what });
    const question = { title: t("Delete {name}?", mode), text, action: t("Delete"), danger: true };
    if (!(await confirm(question))) return;
    await api("DELETE", own);
    await done(t("Deleted."));
  };
  const amount = (name, label) =>
    html`<${Field} label=${label} name=${name} type="number" step="any"
      defaultValue=${mode[name] ?? ""} />`;
  return html`<${Sheet} title=${mode.name ?? t("New mode")} onClose=${onClose}>
    <${Form} submit=${save}>
      <${Field} label=${t("Name")} name="name" maxlength="100" autocomplete="off" required
        defaultValue=${mode.name} />
      ${
        !mode.id &&
        html`<${Segments} label=${t("Kind")} value=${kind} onValue=${setKind}
          options=${Object.entries(kinds()).map(([value, [words]]) => [value, words])} />
        <p class="note">${kinds()[kind][1]}</p>`
      }
      ${
        kind === "choice" &&
        html`<${Field} type="textarea" label=${t("Options")} name="options" required
          hint=${t("One on each line.")} defaultValue=${mode.options?.join("\n")} />`
      }
      ${
        kind === "number" &&
        html`${amount("minimum", t("Lowest"))}${amount("maximum", t("Highest"))}
        ${amount("step", t("Step"))}
        <${Field} label=${t("Unit")} name="unit" maxlength="20" defaultValue=${mode.unit}
          hint=${t("All four may be left blank.")} />`
      }
    <//>
    ${mode.id && html`<${Button} kind="danger" onClick=${remove}>${t("Delete this mode")}<//>`}
  <//>`;
}

export default function Modes() {
  const from = useLoad("/modes", ["devices_changed"]);
  const devices = useStore((state) => state.devices);
  const [edited, edit] = useState(null);
  const done = (text) => {
    edit(null);
    toast(text);
    return from.reload();
  };
  const row = (mode) => {
    const device = devices?.get(mode.id);
    return html`<${Row} key=${mode.id} icon=${device ? deviceIcon(device) : "flag"}
      title=${mode.name} value=${device && readings(device)[0]} onClick=${() => edit(mode)} />`;
  };
  const action = html`<${Button} kind="primary" icon="plus" onClick=${() => edit({})}>
    ${t("New mode")}<//>`;
  const purpose = t("A mode is something for rules to go by. Set it on its tile, or by saying so.");
  const show = ({ modes }) =>
    modes.length
      ? html`<p class="lede">${purpose}</p><${List}>${modes.map(row)}<//>${action}`
      : html`<${Empty} icon="flag" title=${t("No modes yet")} action=${action}>${purpose}<//>`;
  return html`<${Page} title=${t("Modes")} parent=${["more"]}>
    <${Loaded} from=${from}>${show}<//>
    ${edited && html`<${Editor} mode=${edited} done=${done} onClose=${() => edit(null)} />`}
  <//>`;
}
