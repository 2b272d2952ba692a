// One plugin: whether it runs and why not, its settings, rights and log.
import {
  api,
  Button,
  Card,
  clock,
  confirm,
  Field,
  Form,
  html,
  List,
  Loaded,
  Notice,
  plainly,
  pluginTitle,
  Row,
  replace,
  Section,
  Sheet,
  Switch,
  t,
  toast,
  useLoad,
  usePoll,
  useState,
  useStore,
  when,
} from "../../kit/index.js";
import { choose, chosen, themeId } from "../../lib/looks.js";
import { keysOf, SettingsForm, useSettings } from "../settings/form.js";
import { Fold, path, Value } from "../shared/parts.js";
import { Install } from "./install.js";
import { baseline, Request, Rights, START_MS } from "./rights.js";
import Widgets from "./widgets.js";

const LOG_MS = 3000;
export const CHANGES = ["plugins_changed", "notices_changed"];

/** `off` says who switched it off, if anyone did. */
export function whyOff({ enabled, reason, off }) {
  if (enabled) return "";
  if (off)
    return t("Switched off by {who}, {when}.", {
      who: off.disabled_by,
      when: when(off.disabled_at),
    });
  return reason ? plainly(reason) : t("Starting…");
}

function dependents(plugin, plugins, found = new Set()) {
  for (const other of plugins) {
    const needs =
      other.enabled && other.requires.some((service) => plugin.provides.includes(service));
    if (needs && !found.has(other)) dependents(other, plugins, found.add(other));
  }
  return [...found];
}

export function Power({ plugin, plugins, reload }) {
  const name = pluginTitle(plugin.name);
  const agreed = async (on) => {
    if (on && plugin.built_in) return true;
    if (on) {
      const text = baseline(await api("GET", path`/plugins/${plugin.name}/permissions`));
      return confirm({ title: t("Switch on {name}?", { name }), text, action: t("Switch it on") });
    }
    const others = dependents(plugin, plugins)
      .map((other) => pluginTitle(other.name))
      .join(", ");
    const text = others
      ? t("These need it, and stop too: {others}.", { others })
      : t("It stays off until you switch it on again.");
    return (
      !plugin.built_in ||
      confirm({
        title: t("Switch off {name}?", { name }),
        text,
        action: t("Switch it off"),
        danger: true,
      })
    );
  };
  const set = async (on) => {
    if (!(await agreed(on))) return;
    await api(
      "POST",
      path`/plugins/${plugin.name}/${on ? "enable" : "disable"}`,
      undefined,
      START_MS,
    ).finally(reload);
  };
  // With the page off, nothing here could switch it on again.
  return html`<${Switch} label=${name} checked=${plugin.wanted} disabled=${plugin.name === "webui"}
    onChange=${set} />`;
}

function Log({ name, onClose }) {
  const log = useLoad(path`/plugins/${name}/log`);
  usePoll(log.reload, LOG_MS);
  const line = ({ time, level, text }) =>
    html`<li class=${level}><time>${clock(time)}</time><span>${text}</span></li>`;
  return html`<${Sheet} title=${t("Log")} onClose=${onClose}>
    <${Loaded} from=${log}>${({ lines }) =>
      lines.length
        ? html`<p class="note">${t("The newest first, since the hub started.")}</p><ol
          class="plugin-log">${lines.map(line).reverse()}</ol>`
        : html`<p>${t("It has written nothing since the hub started. New lines appear here.")}
        </p>`}<//>
  <//>`;
}

function Remove({ name, onClose }) {
  const remove = async ({ purge }) => {
    await api("DELETE", path`/plugins/${name}?purge=${Boolean(purge)}`, undefined, START_MS);
    toast(t("{name} is removed.", { name: pluginTitle(name) }));
    replace("plugins");
  };
  return html`<${Sheet} title=${t("Remove {name}?", { name: pluginTitle(name) })}
    onClose=${onClose}>
    <p>${t("Its settings and what you allowed go with it.")}</p>
    <div class="plugin-remove">
      <${Form} submit=${remove} label=${t("Remove")}><${Field} type="checkbox" name="purge"
        label=${t("Also delete what it has stored")} /><//>
    </div>
  <//>`;
}

function Looks({ name }) {
  const { themes, languages } = useStore((state) => state.ui);
  const [, redraw] = useState();
  const row = (what, detail, id, item) => {
    const set = (on) => {
      choose(what, on ? id : "");
      redraw({});
    };
    return (
      item.plugin === name &&
      html`<${Row} title=${item.name || item.id} detail=${detail}><${Switch}
        label=${item.name || item.id} checked=${chosen(what) === id} onChange=${set} /><//>`
    );
  };
  const rows = [
    ...themes.map((theme) => row("theme", t("Theme"), themeId(theme), theme)),
    ...languages.map((pack) => row("language", t("Language"), pack.id, pack)),
  ];
  return (
    rows.some(Boolean) &&
    html`<${Section} title=${t("Use on this device")}
      note=${t("Everyone can choose their own under Account.")}><${List}>${rows}<//><//>`
  );
}

function facts(plugin, details) {
  const record = details?.provenance;
  const kinds = {
    upload: t("A file"),
    bundled: t("Came with the hub"),
    catalogue: t("The catalogue"),
  };
  const all = [
    [t("Version"), plugin.version],
    [t("Author"), details?.author],
    [t("Licence"), details?.license],
    [t("Website"), details?.homepage],
    [
      t("From"),
      record && (kinds[record.source.kind] ?? record.source.locations?.[0].split("?")[0]),
    ],
    [
      t("Installed"),
      record &&
        t("By {who}, {when}", { who: record.installed_by, when: when(record.installed_at) }),
    ],
    [t("Signed"), record && (record.signed_by ? t("By an author you trust") : t("No"))],
    [t("Tools"), plugin.tools.join(", ")],
  ];
  return Object.fromEntries(all.filter(([, value]) => value));
}

export function One({ plugin, plugins, reload }) {
  const { name, built_in: builtIn } = plugin;
  const [sheet, open] = useState();
  const settings = useSettings();
  const details = useLoad(!builtIn && path`/plugins/${name}`, CHANGES).data;
  const rights = useLoad(!builtIn && path`/plugins/${name}/permissions`, CHANGES);
  const close = () => open(null);
  const retry = () =>
    api("POST", path`/plugins/${name}/enable`, undefined, START_MS).finally(reload);
  const source = details?.provenance?.source;
  const status = plugin.enabled ? t("Running") : plugin.wanted ? t("Not running") : t("Off");
  return html`<${Card}>
      <div class="spread">
        <div><strong>${status}</strong><p class="note">${plugin.description}</p></div>
        <${Power} plugin=${plugin} plugins=${plugins} reload=${reload} />
      </div>
      ${
        !plugin.enabled &&
        html`<${Notice} tone=${plugin.failed ? "failed" : "pending"}
          action=${plugin.failed && html`<${Button} onClick=${retry}>${t("Try again")}<//>`}>
            ${whyOff(plugin)}<//>`
      }
    <//>
    ${rights.data?.requested.map(
      (wanted) =>
        html`<${Request} key=${wanted} plugin=${name} permission=${wanted}
          about=${rights.data.about[wanted]} onAnswer=${rights.reload} />`,
    )}
    <${Widgets} plugin=${name} />
    ${
      settings.data &&
      html`<${SettingsForm} title=${t("Settings")}
        keys=${keysOf(name, settings.data)} from=${settings} />`
    }
    <${Looks} name=${name} />
    ${
      !builtIn &&
      html`<${List}>
        <${Row} icon="file" title=${t("Log")} onClick=${() => open("log")} />
        <${Row} icon="refresh" title=${t("Update")} onClick=${() => open("update")} />
      <//>`
    }
    ${rights.data && html`<${Rights} rights=${rights.data} reload=${rights.reload} />`}
    <${Fold} title=${t("About")} open=${builtIn}><${Value} of=${facts(plugin, details)} /><//>
    ${
      !builtIn &&
      html`<${Button} kind="danger" onClick=${() => open("remove")}>
        ${t("Remove this plugin")}<//>`
    }
    ${sheet === "log" && html`<${Log} name=${name} onClose=${close} />`}
    ${sheet === "remove" && html`<${Remove} name=${name} onClose=${close} />`}
    ${
      sheet === "update" &&
      html`<${Install} plugins=${plugins} updating=${name}
        address=${source?.kind === "url" ? source.locations[0] : ""} onClose=${close} />`
    }`;
}
