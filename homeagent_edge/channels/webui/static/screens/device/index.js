// A device's sheet: every control, why it last changed, its past, and what the household calls it.
import { Badge, News, Power, useStanding } from "../../components/tile.js";
import {
  api,
  back,
  confirm,
  Field,
  Form,
  html,
  Icon,
  List,
  may,
  pluginTitle,
  Row,
  Sheet,
  Switch,
  t,
  toast,
  useEffect,
  useLoad,
  useRef,
  useStore,
} from "../../kit/index.js";
import { place } from "../../lib/favourites.js";
import { readings } from "../../lib/words.js";
import { refuseTwin } from "../shared/fields.js";
import { DeviceHappenings } from "../simulate/happenings.js";
import { Controls, Properties, shownElsewhere } from "./controls.js";
import { History } from "./history.js";

const SETTLE_MS = 400;
const pathOf = (device) => `/devices/${encodeURIComponent(device.id)}`;

function Why({ device }) {
  const { data, reload } = useLoad(`${pathOf(device)}/why`);
  const seen = useRef(device.state);
  useEffect(() => {
    if (seen.current === device.state) return;
    const timer = setTimeout(reload, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [device.state]);
  return html`<p class="device-why"><${Icon} name="activity" />${data?.text}</p>`;
}

function Fold({ title, children }) {
  return html`<details class="device-fold">
    <summary>${title}<${Icon} name="down" /></summary>
    <div>${children}</div>
  </details>`;
}

function Naming({ device }) {
  const areas = useLoad("/areas").data?.areas ?? [];
  // Only what was edited is sent: the rest goes on following the driver.
  const save = async ({ name, area, aliases }) => {
    const given = { name: name.trim(), area: area.trim() || null };
    refuseTwin(name, area, [device.id]);
    const changes = Object.fromEntries(
      Object.entries(given).filter(([key, value]) => value !== device[key]),
    );
    if (aliases !== device.aliases.join(", ")) {
      changes.aliases = aliases
        .split(",")
        .map((alias) => alias.trim())
        .filter(Boolean);
    }
    // The room's own name in other letters is a correction of its spelling.
    if (changes.area && changes.area.toLowerCase() === device.area?.toLowerCase())
      await api("PUT", `/areas/${encodeURIComponent(device.area)}`, { name: changes.area });
    await api("PATCH", pathOf(device), changes);
    toast(t("Saved."));
  };
  return html`<${Form} submit=${save}>
    <${Field} label=${t("Name")} name="name" defaultValue=${device.name} maxlength="100" required />
    <${Field} label=${t("Room")} name="area" defaultValue=${device.area ?? ""} list="rooms"
      autocomplete="off"
      hint=${t("Pick one, or type a new one.")} />
    <datalist id="rooms">${areas.map(({ name }) => html`<option value=${name} />`)}</datalist>
    <${Field} label=${t("Also called")} name="aliases" defaultValue=${device.aliases.join(", ")}
      hint=${t("Other names that you say, with commas between them.")} />
  <//>`;
}

function Safety({ device }) {
  const guard = async (guarded) => {
    const question = {
      title: t("Stop guarding {name}?", device),
      text: t(
        "Guests, rules, voices and the model could then open or start it without asking anyone.",
      ),
      action: t("Stop guarding"),
      danger: true,
    };
    if (guarded || (await confirm(question))) await api("PATCH", pathOf(device), { guarded });
  };
  return html`<${List}>
    <${Row} title=${t("Guarded")} detail=${t("Opening or starting it needs a person's approval.")}>
      <${Switch} label=${t("Guarded")} checked=${device.guarded} onChange=${guard} />
    <//>
    <${Row} title=${t("Essential")} detail=${t("“Turn off everything” leaves it alone.")}>
      <${Switch} label=${t("Essential")} checked=${device.essential}
        onChange=${(essential) => api("PATCH", pathOf(device), { essential })} />
    <//>
  <//>`;
}

function OwnPlace({ device }) {
  const { favourites, hidden } = useStore((state) => state.chosen);
  return html`<${List} label=${t("On your Home")}>
    <${Row} title=${t("Favourite")} detail=${t("At the top of your Home.")}>
      <${Switch} label=${t("Favourite")} checked=${favourites.includes(device.id)}
        onChange=${(favourite) => place(device, { favourite })} />
    <//>
    <${Row} title=${t("Hidden")} detail=${t("Only from your Home. Chat and rules still reach it.")}>
      <${Switch} label=${t("Hidden")} checked=${hidden.includes(device.id)}
        onChange=${(wanted) => place(device, { hidden: wanted })} />
    <//>
  <//>`;
}

/** The way to where its driver changes or removes it. */
function Setup({ device: { id, driver, address } }) {
  const described = useLoad(driver === "mqtt_discovery" && `/drivers/${driver}/devices`).data;
  const byHand = described?.devices.some((one) => one.id === id);
  const route = new Map([
    ["gpio", ["gpio", id]],
    ["serial", ["serial", id]],
    ["zigbee2mqtt", ["zigbee", address]],
    ["mqtt_discovery", byHand ? ["mqtt", id] : ["mqtt"]],
    ["esphome", ["esphome"]],
  ]).get(driver);
  const wired = ["gpio", "serial"].includes(driver);
  return (
    route &&
    html`<${List}><${Row} to=${["add-device", ...route]}
      title=${wired ? t("Change its wiring, or remove it") : t("Change or remove it")} /><//>`
  );
}

function Details({ device }) {
  const { news, pending, disabled } = useStanding(device);
  const demo = useStore((state) => state.status.demo);
  const properties = Object.values(device.properties).filter(
    (property) => !shownElsewhere(device, property),
  );
  const rows = (setting) => html`<${Properties} device=${device} disabled=${disabled}
    properties=${properties.filter((property) => Boolean(property.setting) === setting)} />`;
  const settable = Object.values(device.properties).some((property) => property.settable);
  return html`
    <div class="device-now">
      <${Badge} device=${device} />
      <p><strong>${device.available && readings(device).join(" · ")}</strong>${device.area}</p>
      <${Power} device=${device} disabled=${disabled} />
    </div>
    <${News} news=${news} />
    <fieldset class="device-controls" disabled=${disabled}><${Controls} device=${device}
      pending=${pending} /></fieldset>
    ${may("member") && demo && html`<${DeviceHappenings} id=${device.id} />`}
    ${may("member") && settable && html`<${Why} device=${device} />`}
    ${may("member") && html`<${History} device=${device} />`}
    ${rows(false)}
    <${OwnPlace} device=${device} />
    ${
      may("member") &&
      html`<div>
        <${Fold} title=${t("Name and room")}><${Naming} device=${device} /><//>
        ${settable && html`<${Fold} title=${t("Safety")}><${Safety} device=${device} /><//>`}
        <${Fold} title=${t("Device settings")}>
          ${rows(true)}
          ${may("owner") && html`<${Setup} device=${device} />`}
          <p class="note">
            ${[device.model, pluginTitle(device.driver), device.address].filter(Boolean).join(" · ")}</p>
        <//>
      </div>`
    }
  `;
}

export default function DeviceSheet({ id }) {
  const loaded = useStore((state) => Boolean(state.devices));
  const device = useStore((state) => state.devices?.get(id));
  return (
    loaded &&
    html`<${Sheet} title=${device?.name ?? t("No such device")} onClose=${() => back("home")}>
      ${
        device
          ? html`<${Details} key=${id} device=${device} />`
          : html`<p>${t("It may have been removed. Close this to see the others.")}</p>`
      }
    <//>`
  );
}
