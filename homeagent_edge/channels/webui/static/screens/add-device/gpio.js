import {
  Button,
  Field,
  html,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  t,
  useLoad,
} from "../../kit/index.js";
import { including, Minutes } from "../shared/fields.js";
import { PinPicker } from "./header.js";
import { ChangeDevice, DeviceForm, fieldsOf, More } from "./shared.js";

const OUTPUTS = ["relay", "led", "pwm"];
const INPUTS = ["button", "contact", "motion"];

/** By type: its icon, its name, and how it is wired. */
const types = () => ({
  relay: ["switch", t("Relay"), t("Switches a lamp, a pump or a fan")],
  led: ["light", t("LED"), t("With its resistor, between a pin and ground")],
  pwm: ["scene", t("Dimmer"), t("An LED strip or a fan behind a MOSFET")],
  opener: ["garage", t("Garage or gate opener"), t("A relay across the opener's wall button")],
  button: ["button", t("Button"), t("A doorbell or a wall button, between a pin and ground")],
  contact: ["door", t("Door or window contact"), t("A reed switch, between a pin and ground")],
  motion: ["motion", t("Motion sensor"), t("A PIR module with a 3.3 V output")],
  temperature: ["climate", t("Thermometer"), t("A DS18B20 on GPIO4")],
});

function Thermometer({ config, onConfig, id }) {
  const found = useLoad("/drivers/gpio/thermometers");
  const draw = ({ thermometers }) => {
    const free = thermometers
      .filter(({ device }) => !device || device === id)
      .map(({ sensor }) => [sensor, sensor]);
    const again = html`<${Button} onClick=${found.reload}>${t("Look again")}<//>`;
    return html`
      ${
        !free.length &&
        html`<${Notice} action=${again}>
          ${t(
            "No new thermometer was found. Wire it to GPIO4 with 4.7 kΩ to 3.3 V, add dtoverlay=w1-gpio to config.txt, and restart the Pi.",
          )}
        <//>`
      }
      <${Field} label=${t("Thermometer")} value=${config.sensor ?? ""}
        onValue=${(sensor) => onConfig({ ...config, sensor })}
        options=${including([["", t("Choose")], ...free], config.sensor)} required />
      <${More}>${fieldsOf(config, onConfig).amount("poll_seconds", t("Seconds between readings"), {
        placeholder: "30",
        min: 2,
      })}<//>
    `;
  };
  return html`<${Loaded} from=${found}>${draw}<//>`;
}

function Options({ config, onConfig }) {
  const { type } = config;
  const { text, amount, menu, flag } = fieldsOf(config, onConfig);
  const seconds = (key, label, usual) => amount(key, label, { placeholder: usual, min: 0 });
  const [light, fan] = [
    ["light", t("A light")],
    ["fan", t("A fan")],
  ];
  const [door, garage, gate] = [
    ["door", t("A door")],
    ["garage", t("A garage door")],
    ["gate", t("A gate")],
  ];
  const [up, down] = [
    ["up", t("Pull up")],
    ["down", t("Pull down")],
  ];
  return html`
    ${
      type === "relay" &&
      menu("kind", t("It switches"), [
        ["switch", t("An appliance")],
        light,
        fan,
        ["valve", t("A water valve")],
        ["siren", t("A siren")],
      ])
    }
    ${type === "pwm" && menu("kind", t("It dims"), [light, fan])}
    ${type === "opener" && menu("device_class", t("It opens"), [garage, gate, door])}
    ${
      type === "contact" &&
      menu("device_class", t("It is on"), [door, ["window", t("A window")], garage, gate])
    }
    ${
      !INPUTS.includes(type) &&
      flag("active_low", t("It is on when the pin is low"), {
        hint: t("True of many relay boards. Try it first with nothing connected to it."),
      })
    }
    ${
      OUTPUTS.includes(type) &&
      html`<${Minutes} label=${t("Switch off by itself after (minutes)")} placeholder=${t("Never")}
          value=${config.max_on_seconds}
        onValue=${(limit) => onConfig({ ...config, max_on_seconds: limit || undefined })} />`
    }
    <${More}>
      ${
        OUTPUTS.includes(type) &&
        text("interlock", t("Interlock group"), {
          hint: t(
            "Outputs with the same word here are never on together, such as a motor's up and down.",
          ),
        })
      }
      ${
        config.interlock &&
        seconds("interlock_seconds", t("Seconds between one going off and the next on"), "0.25")
      }
      ${
        type === "pwm" &&
        amount("frequency", t("Frequency (Hz)"), { placeholder: "100", step: 1, min: 1 })
      }
      ${type === "opener" && seconds("pulse_seconds", t("Seconds that the button is held"), "0.5")}
      ${
        config.contact_pin && flag("contact_active_low", t("The contact reads the wrong way round"))
      }
      ${
        INPUTS.includes(type) && [
          flag(
            "active_low",
            type === "button"
              ? t("It is pressed when the pin is low")
              : t("It reads the wrong way round"),
          ),
          menu("pull", t("Built-in resistor"), [
            ...(type === "motion" ? [down, up] : [up, down]),
            ["none", t("None")],
          ]),
          seconds("debounce_seconds", t("Seconds to settle"), type === "button" ? "0.02" : "0.05"),
        ]
      }
      ${
        type === "button" && [
          seconds("double_seconds", t("Seconds to wait for a second press"), "0.35"),
          seconds("long_seconds", t("Seconds that make a long press"), "0.8"),
        ]
      }
    <//>
  `;
}

function Wiring({ config, onConfig, id }) {
  const header = useLoad(config.type === "temperature" ? null : "/drivers/gpio/header", [
    "devices_changed",
  ]);
  if (config.type === "temperature") return html`<${Thermometer} ...${{ config, onConfig, id }} />`;
  const draw = ({ pins, problem }) => {
    const picker = (key, other, more) => {
      const offered = pins.map((one) =>
        one.pin && one.pin === config[other]
          ? { ...one, free: false, used_by: t("This device") }
          : { ...one, free: one.free || (Boolean(id) && one.device === id) },
      );
      return html`<${PinPicker} pins=${offered} value=${config[key]}
        onValue=${(pin) => onConfig({ ...config, [key]: pin })} ...${more} />`;
    };
    return html`
      ${problem && html`<${Notice}>${t("The pins cannot be used: {problem}", { problem })}<//>`}
      ${picker("pin", "contact_pin", { label: t("Pin") })}
      ${
        config.type === "opener" &&
        picker("contact_pin", "pin", {
          label: t("Contact that tells whether it is closed"),
          none: t("No contact"),
          optional: true,
        })
      }
    `;
  };
  return html`<${Loaded} from=${header}>${draw}<//><${Options} config=${config}
    onConfig=${onConfig} />`;
}

export function Gpio({ path: [which] }) {
  const known = types();
  if (Object.hasOwn(known, which)) {
    const start = { type: which, ...(which === "button" && { active_low: true }) };
    return html`<${Page} title=${known[which][1]} parent=${["add-device", "gpio"]}>
      <${DeviceForm} driver="gpio" start=${start} Wiring=${Wiring} />
    <//>`;
  }
  if (which) return html`<${ChangeDevice} driver="gpio" id=${which} Wiring=${Wiring} />`;
  const row = (type, [icon, title, detail]) =>
    html`<${Row} icon=${icon} title=${title} detail=${detail}
      to=${["add-device", "gpio", type]} />`;
  return html`<${Page} title=${t("What is wired?")} parent=${["add-device"]}>
    <${List}>${Object.keys(known).map((type) => row(type, known[type]))}<//>
    <p class="note">
      ${t(
        "Switch the Pi off before you wire anything. Mains wiring is work for an electrician.",
      )}</p>
  <//>`;
}
