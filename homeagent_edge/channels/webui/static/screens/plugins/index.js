import {
  api,
  Button,
  Empty,
  html,
  List,
  Loaded,
  Notice,
  Page,
  pluginTitle,
  Row,
  replace,
  Section,
  Segments,
  t,
  useLoad,
  useState,
} from "../../kit/index.js";
import { Install, isNewer } from "./install.js";
import { Server, Servers } from "./mcp.js";
import { CHANGES, One, Power, whyOff } from "./one.js";
import { Request } from "./rights.js";

async function load() {
  // The list of every plugin is at /v1, outside /api/v1.
  const paths = [
    "/../../v1/plugins",
    "/plugins/disabled",
    "/plugins/requests",
    "/../../v1/plugins/profile",
  ];
  const [{ plugins }, { disabled }, { requests }, profile] = await Promise.all(
    paths.map((path) => api("GET", path)),
  );
  const marked = plugins.map((plugin) => {
    const off = disabled.find(({ name }) => name === plugin.name);
    return {
      ...plugin,
      off,
      wanted: plugin.enabled || !(off || profile.disabled?.includes(plugin.name)),
    };
  });
  const order = (a, b) =>
    b.failed - a.failed || pluginTitle(a.name).localeCompare(pluginTitle(b.name));
  return { plugins: marked.sort(order), requests };
}

function Rows({ shown, plugins, reload }) {
  const row = (
    plugin,
  ) => html`<${Row} key=${plugin.name} icon=${plugin.failed ? "failed" : "plugin"}
    tone=${plugin.failed ? "failed" : plugin.enabled ? "done" : "pending"}
    title=${pluginTitle(plugin.name)}
    detail=${whyOff(plugin) || plugin.description} to=${["plugins", "about", plugin.name]}>
    <${Power} plugin=${plugin} plugins=${plugins} reload=${reload} />
  <//>`;
  return html`<div class="plugin-rows"><${List}>${shown.map(row)}<//></div>`;
}

/** Those that come with the hub, and are not installed or have a newer version. */
function Offered({ plugins, get }) {
  const have = (name) => plugins.find((plugin) => plugin.name === name);
  const offered = (useLoad("/catalogue/bundled").data?.plugins ?? []).filter(
    ({ name, version }) => !have(name) || isNewer(version, have(name).version),
  );
  const row = ({ name, description }) => {
    const words = have(name) ? t("Update") : t("Get");
    return html`<${Row} key=${name} title=${pluginTitle(name)} detail=${description}>
      <${Button} label="${words} ${pluginTitle(name)}" onClick=${() => get(name)}>${words}<//>
    <//>`;
  };
  return (
    offered.length > 0 &&
    html`<${Section} title=${t("These come with the hub")}><${List}>${offered.map(row)}<//><//>`
  );
}

function Added({ plugins, requests, reload, add }) {
  const shown = plugins.filter((plugin) => !plugin.built_in);
  const stopped = plugins.filter((plugin) => plugin.built_in && !plugin.enabled);
  const action = html`<${Button} kind="primary" icon="plus" onClick=${add}>
    ${t("Add a plugin")}<//>`;
  const see = html`<${Button} onClick=${() => replace("plugins", "built-in")}>${t("See why")}<//>`;
  const asking = requests.filter((request) =>
    shown.some(({ name, wanted }) => name === request.plugin && wanted),
  );
  return html`
    ${
      stopped.length > 0 &&
      html`<${Notice} tone=${stopped.some(({ failed }) => failed) ? "failed" : "pending"}
          action=${see}>
        ${t("Not running: {names}.", {
          names: stopped.map(({ name }) => pluginTitle(name)).join(", "),
        })}
      <//>`
    }
    ${asking.map(
      (request) => html`<${Request} key="${request.plugin} ${request.permission}"
        ...${request} onAnswer=${reload} />`,
    )}
    ${
      shown.length
        ? html`<${Rows} shown=${shown} plugins=${plugins} reload=${reload} />${action}`
        : html`<${Empty} icon="plugin" title=${t("No plugins added yet")} action=${action}>
          ${t(
            "A plugin teaches the hub something new, or gives this page a theme or a language. You decide what each may do.",
          )}
        <//>`
    }`;
}

export default function Plugins({ path: [tab = "", name] }) {
  const from = useLoad(load, CHANGES);
  const [adding, add] = useState(null);
  if (tab === "servers" && name) return html`<${Server} key=${name} name=${name} />`;
  if (tab === "about" && name) {
    const show = ({ plugins }) => {
      const plugin = plugins.find((known) => known.name === name);
      if (plugin)
        return html`<${One} key=${name} plugin=${plugin} plugins=${plugins}
          reload=${from.reload} />`;
      return html`<${Empty} icon="search" title=${t("There is no such plugin")}>
        ${t("Go back to see those that there are.")}<//>`;
    };
    return html`<${Page} title=${pluginTitle(name)} parent=${["plugins"]}><${Loaded} from=${from}>
      ${show}<//><//>`;
  }
  const show = (data) =>
    tab === "built-in"
      ? html`<${Rows} shown=${data.plugins.filter((plugin) => plugin.built_in)}
        plugins=${data.plugins} reload=${from.reload} />`
      : html`<${Added} ...${data} reload=${from.reload} add=${() => add({})} />
        <${Offered} plugins=${data.plugins} get=${(bundled) => add({ bundled })} />`;
  return html`<${Page} title=${t("Plugins")} parent=${["more"]}>
    <${Segments} label=${t("Kind")} value=${tab} onValue=${(next) => replace("plugins", next)}
      options=${[["", t("Added")], ["built-in", t("Built in")], ["servers", t("Tool servers")]]} />
    ${tab === "servers" ? html`<${Servers} />` : html`<${Loaded} from=${from}>${show}<//>`}
    ${
      adding &&
      html`<${Install} plugins=${from.data?.plugins ?? []} bundled=${adding.bundled}
        onClose=${() => add(null)} />`
    }
  <//>`;
}
