// Installing and updating. A new plugin arrives switched off, and runs only once its owner has agreed.
import {
  api,
  Button,
  bytes,
  capital,
  Field,
  Form,
  go,
  html,
  List,
  Loaded,
  Notice,
  pluginTitle,
  Row,
  Segments,
  Sheet,
  Switch,
  Tag,
  t,
  toast,
  useEvent,
  useLayoutEffect,
  useLoad,
  useState,
} from "../../kit/index.js";
import { FileButton, Fold, joined, Meter, path, saveSetting } from "../shared/parts.js";
import { baseline, decide, START_MS, wordsFor } from "./rights.js";

const INSTALL_MS = 2 * 3600_000;
const MAX_BYTES = 100 * 1024 * 1024;

export const isNewer = (version = "", than = "") =>
  version.localeCompare(than, "en", { numeric: true }) > 0;

/** `source` is `{url}`, `{name}`, `{bundled}` or `{file}`, with any `sha256`. */
async function send({ file, ...source }, options) {
  if (file?.size > MAX_BYTES)
    throw new Error(t("That file is too large. A plugin may have up to 100 MB."));
  const query = new URLSearchParams({ ...source, ...options });
  const reply = await (file
    ? api(
        "POST",
        `/plugins?${query}`,
        file.slice(0, file.size, "application/octet-stream"),
        INSTALL_MS,
      )
    : api("POST", "/plugins", { ...source, ...options }, INSTALL_MS));
  if (reply.details)
    throw new Error(t("That is not a plugin that this hub can install: {details}", reply));
  return reply;
}

function Progress() {
  const [{ stage, received, total }, setNews] = useState({});
  useEvent(["plugin_install"], setNews);
  const later = {
    checking: t("Checking it…"),
    unpacking: t("Unpacking it…"),
    starting: t("Putting it in place…"),
  };
  const words = later[stage] ?? (stage === "installed" ? later.starting : t("Fetching it…"));
  const size =
    received > 0 &&
    (total
      ? t("{part} of {whole}", { part: bytes(received), whole: bytes(total) })
      : bytes(received));
  return html`<div class="stack">
    <p class="spread" role="status"><strong>${words}</strong><span class="note">${size}</span></p>
    <${Meter} label=${t("Installing")} value=${received} max=${total} />
  </div>`;
}

function Catalogue({ plugins, begin }) {
  const catalogue = useLoad("/catalogue", ["settings_changed"]);
  const choose = ({ address }) => saveSetting("plugin.pluginmgr.catalogue", address.trim());
  const form = html`<${Form} submit=${choose} label=${t("Use this catalogue")}>
    <${Field} label=${t("Catalogue's address")} name="address" inputmode="url" autocapitalize="off"
      required
      hint=${t(
        "A catalogue is a list of plugins that someone you trust keeps. The hub comes with none.",
      )} />
  <//>`;
  if (catalogue.error?.status)
    return html`<${Notice} tone="failed">${catalogue.error.message}<//>${form}`;
  const row = ({ name, version, description }) => {
    const have = plugins.find((plugin) => plugin.name === name)?.version;
    const words =
      have === undefined ? t("Get") : isNewer(have, version) ? t("Go back") : t("Update");
    return html`<${Row} key=${name} title=${pluginTitle(name)}
      detail=${joined(version, description)}>
      ${
        have === version
          ? html`<${Tag} tone="done">${t("Installed")}<//>`
          : html`<${Button} label="${words} ${pluginTitle(name)}"
            onClick=${() => void begin({ name })}>${words}<//>`
      }
    <//>`;
  };
  return html`<${Loaded} from=${catalogue}>
    ${(data) => (data.plugins.length ? html`<${List}>${data.plugins.map(row)}<//>` : form)}<//>`;
}

function Sources({ plugins, address, begin }) {
  const [way, setWay] = useState("url");
  const [checksum, setChecksum] = useState("");
  const pinned = checksum.trim() ? { sha256: checksum.trim() } : {};
  const pin = html`<${Fold} title=${t("Check it against a checksum")}>
    <${Field} label="SHA-256" value=${checksum} onValue=${setChecksum} autocapitalize="off"
      autocomplete="off"
      hint=${t("If its author gives one, the hub refuses any other file.")} />
  <//>`;
  return html`<${Segments} label=${t("Where from")} value=${way} onValue=${setWay}
      options=${[["url", t("Link")], ["file", t("File")], ["catalogue", t("Catalogue")]]} />
    ${
      way === "url" &&
      html`<${Form} label=${t("Continue")}
          submit=${({ url }) => begin({ url: url.trim(), ...pinned })}>
        <${Field} label=${t("Link to the plugin")} name="url" type="url" defaultValue=${address}
          placeholder="https://…/plugin.hmap" required />
        ${pin}
      <//>`
    }
    ${
      way === "file" &&
      html`<p>${t("A plugin's file ends in .hmap or .zip.")}</p>
        ${pin}<${FileButton} kind="primary" onFile=${(file) => begin({ file, ...pinned })}>
          ${t("Choose a file")}<//>`
    }
    ${way === "catalogue" && html`<${Catalogue} plugins=${plugins} begin=${begin} />`}`;
}

function Consent({
  reply: { name, version, signed_by: signer, previous_version: before },
  onClose,
}) {
  const rights = useLoad(path`/plugins/${name}/permissions`);
  const description = useLoad(path`/plugins/${name}`).data?.description;
  const [refused, refuse] = useState([]);
  const fresh = before === undefined;
  const agree = async () => {
    const grant = rights.data.requested.filter((permission) => !refused.includes(permission));
    if (grant.length || refused.length)
      await decide(name, { deny: refused, ...(grant.length ? { grant } : {}) });
    // If it cannot start, its own screen says why.
    if (fresh)
      await api("POST", path`/plugins/${name}/enable`, undefined, START_MS).catch((error) =>
        toast(error.message),
      );
    onClose();
    go("plugins", "about", name);
  };
  const discard = () => api("DELETE", path`/plugins/${name}`, undefined, START_MS).then(onClose);
  const row = (permission) => {
    const [title, meaning] = wordsFor(permission, rights.data.about[permission]);
    const set = (on) =>
      refuse(on ? refused.filter((other) => other !== permission) : [...refused, permission]);
    return html`<${Row} title=${title} detail=${meaning}><${Switch} label=${title}
      checked=${!refused.includes(permission)} onChange=${set} /><//>`;
  };
  return html`<div>
      ${description && html`<p>${description}</p>`}
      <p class="note">
        ${joined(
          t("Version {version}", { version }),
          signer ? t("Signed by an author you trust") : t("Not signed by an author you trust"),
        )}</p>
    </div>
    <${Loaded} from=${rights}>${(data) => html`
      ${
        fresh &&
        html`<${Notice} tone="pending">
          ${baseline(data)} ${t("Switch on only what you trust.")}<//>`
      }
      ${
        data.requested.length > 0 &&
        html`<h3>${t("It also asks to")}</h3><${List}>
          ${data.requested.map(row)}<//>`
      }
      <div class="choices">
        ${fresh && html`<${Button} onClick=${discard}>${t("Don't install")}<//>`}
        <${Button} kind="primary" onClick=${agree}>${fresh ? t("Switch it on") : t("Save")}<//>
      </div>`}<//>`;
}

/** With `updating`, a plugin's name, that one is replaced unasked, except by an older one. */
export function Install({ plugins, updating, address, bundled, onClose }) {
  const [{ busy, error, source, reply }, set] = useState({});
  const run = async (from, options) => {
    set({ busy: true });
    try {
      const answer = await send(from, options);
      if (answer.error && answer.name === updating && !isNewer(answer.current, answer.version))
        return await run(from, { overwrite: true });
      if (!answer.error && options.overwrite) {
        toast(
          t("{name} is now at version {version}.", { ...answer, name: pluginTitle(answer.name) }),
        );
        if (!answer.requested.length) return onClose();
      }
      set({ source: from, reply: answer });
    } catch (failure) {
      set({ error: capital(failure.message) });
    }
  };
  useLayoutEffect(() => void (bundled && run({ bundled }, { disabled: true })), []);
  const name = reply && pluginTitle(reply.name);
  const first = updating ? t("Update {name}", { name: pluginTitle(updating) }) : t("Add a plugin");
  return html`<${Sheet} title=${name ?? first} onClose=${onClose}>
    ${error && html`<${Notice} tone="failed">${error}<//>`}
    <div class="plugin-sources" hidden=${Boolean(busy || reply || bundled)}>
      <${Sources} plugins=${plugins} address=${address}
        begin=${(from) => run(from, { disabled: true })} />
    </div>
    ${busy && html`<${Progress} />`}
    ${
      reply?.error &&
      html`<p>${t(
        "You have version {current}. Replace it with version {version}? It keeps its settings, its data and what you allowed.",
        reply,
      )}</p>
        ${
          isNewer(reply.current, reply.version) &&
          html`<${Notice}>${t("That is an older version than the one you have.")}<//>`
        }
        <div class="choices">
          <${Button} onClick=${() => (bundled ? onClose() : set({}))}>${t("Cancel")}<//>
          <${Button} kind="primary" onClick=${() => run(source, { overwrite: true })}>
            ${t("Replace")}<//>
        </div>`
    }
    ${reply?.status && html`<${Consent} reply=${reply} onClose=${onClose} />`}
  <//>`;
}
