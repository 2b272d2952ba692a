// The rooms: their names, floors and order.
import {
  api,
  Button,
  confirm,
  Empty,
  Field,
  Form,
  html,
  List,
  Loaded,
  Page,
  plural,
  Row,
  Section,
  Sheet,
  singleTap,
  t,
  toast,
  useState,
  useStore,
} from "../../kit/index.js";
import { loadDevices } from "../../lib/home.js";
import { Fold, joined, path } from "../shared/parts.js";

const split = (text) =>
  text
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);

function Merge({ room, others, done }) {
  const merge = async ({ into }) => {
    const question = {
      title: t("Merge {name} into {into}?", { name: room.name, into }),
      text: t("Its devices, rules, timers and speakers move there. This cannot be undone."),
      action: t("Merge"),
      danger: true,
    };
    if (!(await confirm(question))) return;
    await api("POST", path`/areas/${room.name}/merge`, { into });
    await done(t("{name} is now part of {into}.", { name: room.name, into }));
  };
  return html`<${Fold} title=${t("Merge into another room")}>
    <${Form} submit=${merge} label=${t("Merge")}>
      <${Field} label=${t("The room to keep")} name="into" required
        options=${[["", t("Choose")], ...others.map(({ name }) => name)]} />
    <//>
  <//>`;
}

function RoomSheet({ room, rooms, done, onClose }) {
  const others = rooms.filter(({ name }) => name !== room.name);
  const known = rooms.map(({ floor }) => floor).filter(Boolean);
  const floors = new Set([...known, t("Downstairs"), t("Upstairs")]);
  const save = async ({ name, floor, aliases }) => {
    const edited = aliases !== room.aliases.join(", ") && { aliases: split(aliases) };
    if (room.name) await api("PUT", path`/areas/${room.name}`, { name, floor, ...edited });
    else await api("POST", "/areas", { name, floor, ...edited });
    await done(t("Saved."));
  };
  const remove = async () => {
    const question = {
      title: t("Remove {name}?", room),
      text: t("Its devices stay, in no room. A rule that watches the whole room stops working."),
      action: t("Remove"),
      danger: true,
    };
    if (!(await confirm(question))) return;
    await api("DELETE", path`/areas/${room.name}`);
    await done(t("{name} is removed.", room));
  };
  return html`<${Sheet} title=${room.name ?? t("New room")} onClose=${onClose}>
    <${Form} submit=${save}>
      <${Field} label=${t("Name")} name="name" defaultValue=${room.name} maxlength="100"
        autocomplete="off" required />
      <${Field} label=${t("Floor")} name="floor" defaultValue=${room.floor ?? ""} list="floors"
        maxlength="100" autocomplete="off"
        hint=${t("For sentences such as “turn off the lights upstairs”.")} />
      <datalist id="floors">${[...floors].map((one) => html`<option value=${one} />`)}</datalist>
      <${Field} label=${t("Also called")} name="aliases" defaultValue=${room.aliases.join(", ")}
        hint=${t("Other names that you say, with commas between them. A former name joins these.")} />
    <//>
    ${room.name && others.length > 0 && html`<${Merge} room=${room} others=${others} done=${done} />`}
    ${room.name && html`<${Button} kind="danger" onClick=${remove}>${t("Remove this room")}<//>`}
  <//>`;
}

export default function Rooms() {
  const areas = useStore((state) => state.areas);
  const error = useStore((state) => state.devicesError);
  const devices = useStore((state) => state.devices);
  const [room, edit] = useState(null);
  const done = async (text) => {
    await loadDevices();
    edit(null);
    toast(text);
  };
  const sizes = new Map();
  for (const { area } of devices?.values() ?? []) sizes.set(area, (sizes.get(area) ?? 0) + 1);
  const row = (own, index, all) => {
    const shift = (by) => {
      const order = all.map(({ name }) => name).filter((name) => name !== own.name);
      order.splice(index + by, 0, own.name);
      return api("PATCH", "/areas", { order }).then(loadDevices);
    };
    const size = plural(sizes.get(own.name) ?? 0, "{n} device", "{n} devices");
    return html`<${Row} key=${own.name} title=${own.name} onClick=${() => edit(own)}
      detail=${joined(own.floor ?? t("No floor"), size)}>
      <${Button} kind="plain" icon="up" label=${t("Move {name} up", own)} disabled=${!index}
        onClick=${singleTap(() => shift(-1))} />
      <${Button} kind="plain" icon="down" label=${t("Move {name} down", own)}
        disabled=${index === all.length - 1} onClick=${singleTap(() => shift(1))} />
    <//>`;
  };
  const add = html`<${Button} kind="primary" icon="plus" onClick=${() => edit({ aliases: [] })}>
    ${t("New room")}<//>`;
  const show = () =>
    areas.length
      ? html`<${Section} note=${t("Home shows them in this order. To move a device, tap its tile.")}>
          <${List} label=${t("Rooms")}>${areas.map(row)}<//>
        <//>${add}`
      : html`<${Empty} icon="door" title=${t("No rooms yet")} action=${add}>
          ${t("A device with a room in its name, such as Kitchen Lamp, makes one by itself.")}<//>`;
  return html`<${Page} title=${t("Rooms")} parent=${["more"]}>
    <${Loaded} from=${{ data: areas ?? undefined, error }}>${show}<//>
    ${
      room &&
      html`<${RoomSheet} room=${room} rooms=${areas ?? []} done=${done}
        onClose=${() => edit(null)} />`
    }
  <//>`;
}
