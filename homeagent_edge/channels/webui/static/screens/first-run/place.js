import {
  api,
  Button,
  Field,
  Form,
  html,
  Loaded,
  Segments,
  state,
  t,
  useLoad,
  useState,
} from "../../kit/index.js";
import { choose } from "../../lib/looks.js";

const KEYS = {
  language: "plugin.language.language",
  zone: "core.timezone",
  units: "core.units",
  location: "plugin.rules.location",
};

// Browsers still give these zones their old names, which a hub's system may no longer have.
const RENAMED = {
  "Africa/Asmera": "Africa/Asmara",
  "America/Buenos_Aires": "America/Argentina/Buenos_Aires",
  "America/Catamarca": "America/Argentina/Catamarca",
  "America/Coral_Harbour": "America/Atikokan",
  "America/Cordoba": "America/Argentina/Cordoba",
  "America/Godthab": "America/Nuuk",
  "America/Indianapolis": "America/Indiana/Indianapolis",
  "America/Jujuy": "America/Argentina/Jujuy",
  "America/Louisville": "America/Kentucky/Louisville",
  "America/Mendoza": "America/Argentina/Mendoza",
  "Asia/Calcutta": "Asia/Kolkata",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Atlantic/Faeroe": "Atlantic/Faroe",
  "Europe/Kiev": "Europe/Kyiv",
  "Pacific/Enderbury": "Pacific/Kanton",
  "Pacific/Ponape": "Pacific/Pohnpei",
  "Pacific/Truk": "Pacific/Chuuk",
};
const current = (zone) => RENAMED[zone] ?? zone;
const base = (tag) => tag.split("-")[0];

/** What is stored, or else what this phone suggests. */
function suggested({ settings, meta }) {
  const spoken = meta[KEYS.language]?.options ?? [];
  const stored = (name) => settings[KEYS[name]];
  const fresh = !stored("zone");
  const own = spoken.find((code) => base(code) === base(navigator.language));
  return {
    language: fresh && own && stored("language") === "en" ? own : stored("language"),
    zone: stored("zone") || current(Intl.DateTimeFormat().resolvedOptions().timeZone),
    units:
      fresh &&
      navigator.language === "en-US" &&
      /^(America\/|Pacific\/Honolulu)/.test(Intl.DateTimeFormat().resolvedOptions().timeZone)
        ? "us"
        : stored("units"),
    location: stored("location"),
  };
}

function locate() {
  return new Promise((resolve, reject) => {
    const found = ({ coords }) =>
      resolve(`${coords.latitude.toFixed(2)}, ${coords.longitude.toFixed(2)}`);
    const refused = () =>
      reject(new Error(t("This device did not give its location. Type it, or leave it empty.")));
    navigator.geolocation.getCurrentPosition(found, refused, { timeout: 15_000 });
  });
}

function PlaceForm({ data, next }) {
  const [values, setValues] = useState(() => suggested(data));
  const set = (name) => (value) => setValues((old) => ({ ...old, [name]: value }));
  const open = (name) => data.meta[KEYS[name]] && !data.meta[KEYS[name]].fixed_by;
  const save = async () => {
    for (const name of Object.keys(KEYS).filter(open))
      await api("PUT", "/settings", { key: KEYS[name], value: values[name] });
    next();
    const pack = state.ui.languages.find(({ id }) => base(id) === base(values.language ?? ""));
    if (pack) choose("language", pack.id);
  };
  const language = (code) => [
    code,
    new Intl.DisplayNames([code], { type: "language" }).of(base(code)),
  ];
  const zones = [
    ...new Set([...Intl.supportedValuesOf("timeZone").map(current), values.zone]),
  ].sort();
  return html`<${Form} submit=${save} label=${t("Continue")}>
    ${
      open("language") &&
      html`<${Field} label=${t("Language")} value=${values.language} onValue=${set("language")}
        options=${data.meta[KEYS.language].options.map(language)}
        hint=${
          values.language !== "en" &&
          t("The hub understands basic commands in it, and everything else in English.")
        } />`
    }
    ${
      open("zone") &&
      html`<${Field} label=${t("Time zone")} value=${values.zone} onValue=${set("zone")}
        options=${zones.map((zone) => [zone, zone.replaceAll("_", " ").replaceAll("/", " / ")])} />`
    }
    ${
      open("units") &&
      html`<${Segments} label=${t("Units")} value=${values.units} onValue=${set("units")}
        options=${[["metric", t("Celsius (°C)")], ["us", t("Fahrenheit (°F)")]]} />`
    }
    ${
      open("location") &&
      html`<div class="stack">
        <${Field} label=${t("Location (optional)")} value=${values.location}
          onValue=${set("location")} placeholder="51.5, -0.12"
          hint=${t(
            "Latitude and longitude, for sunrise and sunset. Without it, the hub goes by the time zone's city. It never leaves the hub.",
          )} />
        ${
          isSecureContext &&
          html`<${Button} onClick=${() => locate().then(set("location"))}>
            ${t("Use where I am now")}<//>`
        }
      </div>`
    }
  <//>`;
}

export function Place({ next }) {
  return html`<${Loaded} from=${useLoad("/settings")}>
    ${(data) => html`<${PlaceForm} data=${data} next=${next} />`}<//>`;
}
