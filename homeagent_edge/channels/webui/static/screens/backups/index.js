import {
  api,
  Button,
  bytes,
  capital,
  confirm,
  Empty,
  Field,
  Form,
  html,
  List,
  Loaded,
  Notice,
  Page,
  Row,
  Section,
  Sheet,
  send,
  t,
  toast,
  useLoad,
  usePoll,
  useState,
  useStore,
  when,
} from "../../kit/index.js";
import { joined, path, saveSetting } from "../shared/parts.js";
import { FileFields, restore, StickFields } from "./first-run.js";
import { Restarting } from "./restart.js";
import { saveAs } from "./save.js";

const LONG_MS = 3_600_000;
const POLL_MS = 8000;

const kindName = (kind) =>
  ({
    nightly: t("Nightly"),
    manual: t("Made on request"),
    replaced: t("Set aside by a restore"),
    "before-update": t("From before an update"),
    "failed-update": t("Set aside when an update was taken back"),
  })[kind] ?? kind;

const warning = () =>
  t(
    "The hub restarts, with the people, passwords, keys and devices of that time. What it holds now is set aside here, so you can go back.",
  );

const NewPassphrase = () => html`
  <${Field} label=${t("Passphrase")} name="passphrase" type="password" autocomplete="new-password"
    minlength="8" required
    hint=${t("At least 8 characters. Write it down: without it, nobody can open the backup.")} />
  <${Field} label=${t("Passphrase again")} name="again" type="password" autocomplete="new-password"
    required />
`;

function agreed({ passphrase, again }) {
  if (passphrase !== again) throw new Error(t("The two passphrases differ."));
  return passphrase;
}

function One({ backup: { name, kind, created, size }, bringBack, onClose }) {
  const download = async (values) => {
    const request = {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ passphrase: agreed(values) }),
    };
    const reply = await send(path`/backups/${name}/download`, request);
    saveAs(`homeagent-${name}.tar.gz.age`, await reply.blob());
    onClose();
  };
  const remove = async () => {
    const question = {
      title: t("Delete this backup?"),
      text: t("That cannot be undone."),
      action: t("Delete"),
      danger: true,
    };
    if (await confirm(question))
      await api("DELETE", path`/backups/${name}`, undefined, LONG_MS).then(onClose);
  };
  return html`<${Sheet} title=${capital(when(created))} onClose=${onClose}>
    <p class="lede">${joined(kindName(kind), bytes(size))}</p>
    <${Form} submit=${download} label=${t("Download, encrypted")}><${NewPassphrase} /><//>
    <div class="buttons">
      <${Button} icon="refresh" onClick=${() => bringBack({ name, created })}>${t("Restore")}<//>
      <${Button} icon="trash" onClick=${remove}>${t("Delete")}<//>
    </div>
  <//>`;
}

function Copies({ folder, onClose }) {
  const save = async (values) => {
    await saveSetting("plugin.backup.passphrase", agreed(values));
    await saveSetting("plugin.backup.copy_to", values.folder.trim());
    await api("POST", "/backups", undefined, LONG_MS);
    onClose();
  };
  return html`<${Sheet} title=${t("Copies in a folder")} onClose=${onClose}>
    <${Form} submit=${save} label=${t("Save and back up now")}>
      <${Field} label=${t("Folder")} name="folder" defaultValue=${folder} placeholder="/media/stick"
        autocapitalize="off" required
        hint=${t("A network drive or another disk that you have mounted on the hub.")} />
      <${NewPassphrase} />
    <//>
    ${
      folder &&
      html`<${Button} kind="plain"
        onClick=${() => saveSetting("plugin.backup.copy_to", "").then(onClose)}>
          ${t("Stop making copies")}<//>`
    }
  <//>`;
}

function OneStick({ stick, chosen, restoring, onClose }) {
  const offers = useLoad(() => api("GET", "/backups/offer", undefined, LONG_MS));
  const copies = offers.data?.on_sticks?.filter((copy) => copy.stick === stick.id) ?? [];
  const [goingBack, goBack] = useState(false);
  const use = async (values) => {
    await saveSetting("plugin.backup.passphrase", agreed(values));
    await saveSetting("plugin.backup.stick", stick.id);
    await api("POST", "/backups", undefined, LONG_MS);
    onClose();
  };
  if (goingBack)
    return html`<${Sheet} title=${t("Restore from the stick")} onClose=${onClose}>
      <p>${warning()}</p>
      <${Form} submit=${(values) => restoring(`/backups/restore?${values.copy}`, values)}
        label=${t("Restore and restart")}><${StickFields} copies=${copies} /><//>
    <//>`;
  return html`<${Sheet} title=${stick.name} onClose=${onClose}>
    ${
      chosen
        ? html`<${Button} onClick=${() => saveSetting("plugin.backup.stick", "").then(onClose)}>
          ${t("Stop making copies")}<//>`
        : html`<${Form} submit=${use} label=${t("Use it, and back up now")}>
          <p>${t(
            "Each backup is copied to its folder homeagent-backups, and old ones there are deleted. Its other files stay. If the card dies, a new one offers to restore from the stick.",
          )}</p>
          <${NewPassphrase} />
        <//>`
    }
    ${
      copies.length > 0 &&
      html`<${Button} icon="refresh" onClick=${() => goBack(true)}>
        ${t("Restore from the stick")}<//>`
    }
  <//>`;
}

function Sticks({ restoring, reload }) {
  const from = useLoad("/backups/sticks");
  usePoll(from.reload, POLL_MS);
  const [open, setOpen] = useState();
  const { sticks = [], chosen } = from.data ?? {};
  const absent = { id: chosen, name: t("USB stick"), usable: true };
  const all = chosen && !sticks.some(({ id }) => id === chosen) ? [absent, ...sticks] : sticks;
  const detail = (stick) => {
    if (stick === absent) return t("Not plugged in, so no copies are made");
    if (!stick.usable) return t("Format it as FAT, exFAT or ext4 to use it");
    return stick.id === chosen ? t("Gets a copy of each backup") : t("Use it for nightly copies");
  };
  const row = (stick) =>
    html`<${Row} key=${stick.id} icon="plug" title=${stick.name} detail=${detail(stick)}
      value=${stick.size && bytes(stick.size)}
      onClick=${stick.usable ? () => setOpen(stick) : undefined} />`;
  const close = () => {
    setOpen();
    return from.reload().then(reload);
  };
  return html`${all.length > 0 && html`<${List}>${all.map(row)}<//>`}
    ${
      open &&
      html`<${OneStick} stick=${open} chosen=${open.id === chosen} restoring=${restoring}
        onClose=${close} />`
    }`;
}

export default function Backups() {
  const from = useLoad("/backups", ["notices_changed"]);
  const notices = useStore((state) => state.status.notices).filter(
    ({ plugin, key }) => plugin === "backup" && !["offer", "stick"].includes(key),
  );
  const [open, setOpen] = useState();
  const close = () => {
    setOpen();
    return from.reload();
  };
  const make = () =>
    api("POST", "/backups", undefined, LONG_MS)
      .then(from.reload)
      .then(() => toast(t("Backed up.")));
  const restoring = (...request) => restore(...request).then(() => setOpen("restarting"));
  const bringBack = async ({ name, created }) => {
    const title = t("Go back to {when}?", { when: when(created) });
    if (await confirm({ title, text: warning(), action: t("Restore and restart"), danger: true }))
      await restoring(path`/backups/restore?name=${name}`, {});
  };
  const row = (backup) =>
    html`<${Row} key=${backup.name} icon="file" title=${capital(when(backup.created))}
      detail=${kindName(backup.kind)}
      value=${bytes(backup.size)} onClick=${() => setOpen(backup)} />`;
  const show = ({ available, reason, backups, offer, copy_to: folder }) => {
    if (!available)
      return html`<${Empty} icon="download" title=${t("No backups here")}>${capital(reason)}.<//>`;
    return html`
      ${
        offer &&
        html`<${Notice} tone="failed">
            ${t("This hub's database was damaged. The last good backup was made {when}.", {
              when: when(offer.created),
            })}<//>
          <div class="buttons">
            <${Button} kind="primary" onClick=${() => bringBack(offer)}>${t("Restore it")}<//>
            <${Button} onClick=${() => api("DELETE", "/backups/offer").then(from.reload)}>
              ${t("Keep what was saved")}<//>
          </div>`
      }
      ${notices.map(({ text }) => html`<${Notice}>${text}<//>`)}
      <p class="lede">
        ${t(
          "Everything is backed up each night, on the hub's own card. Cards wear out, so keep copies on a USB stick, or download a backup now and then.",
        )}</p>
      <${Button} kind=${offer ? "" : "primary"} icon="plus" onClick=${make}>${t("Back up now")}<//>
      <${Sticks} restoring=${restoring} reload=${from.reload} />
      <${List}>
        <${Row} icon="copy" title=${t("Copies in a folder")} detail=${folder || t("Off")}
          onClick=${() => setOpen("copies")} />
        <${Row} icon="upload" title=${t("Restore from a file")} onClick=${() => setOpen("file")} />
      <//>
      ${
        backups.length > 0 &&
        html`<${Section} title=${t("On this hub")}><${List}>
          ${backups.map(row)}<//><//>`
      }
      ${open === "copies" && html`<${Copies} folder=${folder} onClose=${close} />`}
      ${open?.name && html`<${One} backup=${open} bringBack=${bringBack} onClose=${close} />`}
      ${
        open === "file" &&
        html`<${Sheet} title=${t("Restore from a file")} onClose=${close}>
          <p>${warning()}</p>
          <${Form} submit=${(values) => restoring("/backups/restore", values)}
            label=${t("Restore and restart")}><${FileFields} /><//>
        <//>`
      }
    `;
  };
  return html`<${Page} title=${t("Backups")} parent=${["system"]}>
    ${open === "restarting" ? html`<${Restarting} />` : html`<${Loaded} from=${from}>${show}<//>`}
  <//>`;
}
