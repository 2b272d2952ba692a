import {
  deviceIcon,
  html,
  List,
  Page,
  Row,
  Section,
  t,
  useLoad,
  useStore,
} from "../../kit/index.js";
import { Esphome } from "./esphome.js";
import { Gpio } from "./gpio.js";
import { HomeAssistant } from "./home-assistant.js";
import { Mqtt } from "./mqtt.js";
import { Serial } from "./serial.js";
import { devicesPath } from "./shared.js";
import { Zigbee } from "./zigbee.js";

const WAYS = {
  zigbee: Zigbee,
  esphome: Esphome,
  gpio: Gpio,
  serial: Serial,
  mqtt: Mqtt,
  "home-assistant": HomeAssistant,
};

/** A driver that is switched off has no devices to list, and its own screen says why. */
function useDescribed(driver, route, where) {
  const { data } = useLoad(devicesPath(driver), [
    "devices_changed",
    "device_available",
    "plugins_changed",
  ]);
  return (data?.devices ?? []).map((entry) => ({ ...entry, route, where: where(entry.config) }));
}

function Overview() {
  const devices = useStore((state) => state.devices);
  const described = [
    ...useDescribed("gpio", "gpio", ({ pin }) => (pin ? `GPIO${pin}` : t("1-Wire"))),
    ...useDescribed("serial", "serial", () => t("USB or serial")),
    ...useDescribed("mqtt_discovery", "mqtt", () => "MQTT"),
  ];
  const way = (route, icon, title, detail) =>
    html`<${Row} icon=${icon} title=${title} detail=${detail} to=${["add-device", route]} />`;
  const row = ({ id, config, problem, route, where }) => {
    const device = devices?.get(id);
    return html`<${Row} key=${id} icon=${device ? deviceIcon(device) : "sensor"}
      title=${device?.name ?? config.name}
      tone=${problem ? "waiting" : undefined}
      detail=${problem ?? [device?.area, where].filter(Boolean).join(" · ")}
      to=${["add-device", route, id]} />`;
  };
  return html`<${Page} title=${t("Add a device")} parent=${["more"]}>
    <${List}>
      ${way("zigbee", "light", "Zigbee", t("Wireless bulbs, plugs, sensors and locks"))}
      ${way("esphome", "switch", "ESPHome", t("Wi-Fi devices and voice satellites, with no broker"))}
      ${way("gpio", "system", t("Wired to the Pi's pins"), t("Relays, buttons and sensors"))}
      ${way("serial", "plug", t("USB or serial"), t("An Arduino, or a meter"))}
      ${way("mqtt", "motion", t("Wi-Fi, through MQTT"), t("Tasmota and others"))}
      ${way("home-assistant", "home", "Home Assistant", t("Bring in all of its devices"))}
    <//>
    ${
      described.length > 0 &&
      html`<${Section} title=${t("Change or remove")}
          note=${t(
            "Paired devices are under Zigbee, and those that announce themselves under Wi-Fi.",
          )}>
        <${List} label=${t("Change or remove")}>${described.map(row)}<//>
      <//>`
    }
  <//>`;
}

export default function AddDevice({ path: [way, ...path] }) {
  return Object.hasOwn(WAYS, way)
    ? html`<${WAYS[way]} key=${path.join("/")} path=${path} />`
    : html`<${Overview} />`;
}
