// Other servers' tools, over the Model Context Protocol.
import {
  api,
  Button,
  capital,
  confirm,
  Empty,
  Field,
  Form,
  go,
  html,
  List,
  Loaded,
  Notice,
  Page,
  plural,
  Row,
  replace,
  Section,
  Segments,
  Sheet,
  Switch,
  spaced,
  t,
  useLoad,
  useState,
} from "../../kit/index.js";
import { joined, lines, path } from "../shared/parts.js";

const CONNECT_MS = 60_000;
const useServers = () => useLoad("/mcp/servers", ["plugins_changed"]);

function variables(text) {
  const pair = (line) => {
    const [, name, value] = line.match(/^([^=]+)=(.*)$/) ?? [];
    if (!name) throw new Error(t("Write each variable as NAME=value."));
    return [name.trim(), value.trim()];
  };
  return Object.fromEntries(lines(text).map(pair));
}

function Add({ taken, onClose }) {
  const [way, setWay] = useState("url");
  const add = async ({ name: given, url, token, command, args, env }) => {
    const name = given.trim().toLowerCase().replace(/\s+/g, "-");
    if (taken.includes(name))
      throw new Error(t("There is a server of that name already. Choose another."));
    const address =
      way === "url"
        ? {
            url: url.trim(),
            headers: token.trim() ? { Authorization: `Bearer ${token.trim()}` } : {},
          }
        : { command: command.trim(), args: lines(args), env: variables(env) };
    await api("PUT", path`/mcp/servers/${name}`, address, CONNECT_MS);
    go("plugins", "servers", name);
  };
  return html`<${Sheet} title=${t("Add a tool server")} onClose=${onClose}>
    <${Segments} label=${t("Where it runs")} value=${way} onValue=${setWay}
      options=${[["url", t("On the network")], ["command", t("On the hub")]]} />
    <${Form} submit=${add} label=${t("Connect")}>
      <${Field} label=${t("Name")} name="name" maxlength="24" autocomplete="off" required />
      ${
        way === "url" &&
        html`<${Field} label=${t("Address")} name="url" type="url"
            placeholder="http://nas.local:8000/mcp" required />
          <${Field} label=${t("Its key, if it needs one")} name="token" type="password"
            autocomplete="new-password" />`
      }
      ${
        way === "command" &&
        html`<${Notice}>
            ${t(
              "A program on the hub can do all that the hub can, locks included. Add only one that you fully trust.",
            )}<//>
          <${Field} label=${t("Program")} name="command" autocapitalize="off" required />
          <${Field} label=${t("Arguments")} name="args" type="textarea" autocapitalize="off"
            placeholder=${t("One on each line")} />
          <${Field} label=${t("Variables")} name="env" type="textarea" autocapitalize="off"
            placeholder="NAME=value" />`
      }
    <//>
  <//>`;
}

export function Servers() {
  const from = useServers();
  const [adding, add] = useState(false);
  const action = html`<${Button} kind="primary" icon="plus" onClick=${() => add(true)}>
    ${t("Add a tool server")}<//>`;
  const row = ({
    name,
    where,
    problem,
    tools,
  }) => html`<${Row} key=${name} icon="system" tone=${problem && "failed"} title=${name}
    detail=${
      problem ? capital(problem) : joined(plural(tools.length, "{n} tool", "{n} tools"), where)
    }
    to=${["plugins", "servers", name]} />`;
  return html`<${Loaded} from=${from}>${({ servers }) => html`
    ${
      servers.length
        ? html`<${List}>${servers.map(row)}<//>${action}`
        : html`<${Empty} icon="system" title=${t("No tool servers")} action=${action}>
          ${t(
            "A server that speaks MCP gives the language model more to work with, such as your calendar or your files.",
          )}
        <//>`
    }
    ${
      adding &&
      html`<${Add} taken=${servers.map(({ name }) => name)}
        onClose=${() => add(false)} />`
    }`}<//>`;
}

export function Server({ name }) {
  const from = useServers();
  const base = path`/mcp/servers/${name}`;
  const refresh = () => api("POST", `${base}/refresh`, undefined, CONNECT_MS).finally(from.reload);
  const remove = async () => {
    const question = {
      title: t("Remove {name}?", { name }),
      text: t("The hub can no longer use its tools."),
      action: t("Remove"),
      danger: true,
    };
    if (await confirm(question))
      await api("DELETE", base).then(() => replace("plugins", "servers"));
  };
  const row = (tool) => {
    const title = capital(spaced(tool.name));
    const allow = (allowed) =>
      api("PUT", base + path`/tools/${tool.name}`, { allowed }).then(from.reload);
    return html`<${Row} key=${tool.name} title=${title} detail=${tool.description.slice(0, 300)}>
      <${Switch} label=${title} checked=${tool.allowed} onChange=${allow} />
    <//>`;
  };
  const show = ({ servers }) => {
    const server = servers.find((known) => known.name === name);
    if (!server)
      return html`<${Empty} icon="search" title=${t("There is no such server")}>
        ${t("Go back to see those that there are.")}<//>`;
    const note = server.tools.length
      ? t(
          "A tool that is off here waits for someone's approval each time. So does one that its server has changed.",
        )
      : t("It offers no tools. Look again once it does.");
    return html`<p class="lede">${server.where}</p>
      ${server.problem && html`<${Notice} tone="failed">${capital(server.problem)}<//>`}
      <${Section} title=${t("May run without asking")} note=${note}><${List}>
        ${server.tools.map(row)}<//><//>
      <${Button} icon="refresh" onClick=${refresh}>${t("Look for new tools")}<//>
      <${Button} kind="danger" onClick=${remove}>${t("Remove this server")}<//>`;
  };
  return html`<${Page} title=${name} parent=${["plugins", "servers"]}><${Loaded} from=${from}>
    ${show}<//><//>`;
}
