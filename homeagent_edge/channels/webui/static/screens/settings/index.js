import {
  Button,
  Empty,
  html,
  List,
  Loaded,
  Page,
  pluginTitle,
  Row,
  Search,
  Section,
  t,
  useState,
} from "../../kit/index.js";
import Widgets from "../plugins/widgets.js";
import { keysOf, ownerOf, SettingsForm, useSettings } from "./form.js";

const EVERYDAY = [
  "plugin.language.language",
  "core.timezone",
  "core.units",
  "plugin.rules.location",
];

const others = (plugin, data) => keysOf(plugin, data).filter((key) => !EVERYDAY.includes(key));
const groups = (data) =>
  [...data.plugins].sort((a, b) => pluginTitle(a).localeCompare(pluginTitle(b)));

function Found({ query, from }) {
  const { data } = from;
  const words = query.toLowerCase().split(/\s+/);
  const fits = (key) => {
    const { label, description } = data.meta[key];
    const text =
      `${key} ${t(label)} ${t(description)} ${pluginTitle(ownerOf(key, data))}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  if (!Object.keys(data.meta).some(fits)) {
    return html`<${Empty} icon="search" title=${t("No such setting")}>
      ${t("Try another word. A built-in plugin that is off shows none of its settings.")}
    <//>`;
  }
  return groups(data).map(
    (name) =>
      html`<${SettingsForm} key=${name} title=${pluginTitle(name)}
        keys=${keysOf(name, data).filter(fits)} from=${from} />`,
  );
}

function Overview({ from }) {
  const [query, setQuery] = useState("");
  const { data } = from;
  const row = (name) => {
    const labels = others(name, data).map((key) => t(data.meta[key].label));
    return (
      labels.length > 0 &&
      html`<${Row} key=${name} title=${pluginTitle(name)} detail=${labels.join(", ")}
        to=${["settings", name]} />`
    );
  };
  return html`<${Search} label=${t("Find a setting")} value=${query} onValue=${setQuery} />
    ${
      query.trim()
        ? html`<${Found} query=${query.trim()} from=${from} />`
        : html`<${SettingsForm} title=${t("Your home")} keys=${EVERYDAY} from=${from} />
          ${
            data.plugins.includes("home_assistant") &&
            html`<${List}><${Row} icon="home" title=${t("I have Home Assistant")}
              detail=${t("Its devices, and its voice assistants")}
              to=${["add-device", "home-assistant"]} /><//>`
          }
          <${Widgets} zone="settings" />
          <${Section} title=${t("More settings")}><div class="settings-groups"><${List}>
            ${groups(data).map(row)}<//></div><//>`
    }`;
}

function Group({ name, from }) {
  const keys = others(name, from.data);
  if (keys.length)
    return html`<p class="lede">${t("Changes are saved as you make them.")}</p><${SettingsForm}
      keys=${keys} from=${from} />`;
  const action = html`<${Button} to=${["plugins"]}>${t("See the plugins")}<//>`;
  return html`<${Empty} icon="settings" title=${t("No settings here")} action=${action}>
    ${t("Its plugin may be off, or may have been removed.")}
  <//>`;
}

export default function Settings({ path: [name] }) {
  const from = useSettings();
  return html`<${Page} title=${name ? pluginTitle(name) : t("Settings")}
    parent=${[name ? "settings" : "more"]}>
    <${Loaded} from=${from}>
      ${() =>
        name
          ? html`<${Group} name=${name} from=${from} />`
          : html`<${Overview}
            from=${from} />`}<//>
  <//>`;
}
