import {
  api,
  Button,
  Card,
  Field,
  Form,
  html,
  List,
  may,
  Page,
  Row,
  Section,
  Sheet,
  t,
  toast,
  useState,
  useStore,
} from "../../kit/index.js";
import { resume, signIn, signOut } from "../../lib/live.js";
import { choose, chosen, themeId } from "../../lib/looks.js";

function Password({ me, onClose }) {
  const [changes, setChanges] = useState(false);
  const save = async ({ name, password, current }) => {
    await api("PATCH", "/me", { name, password: password || undefined, current_password: current });
    await (password ? signIn(name.trim(), password, chosen("remember") !== "no") : void resume());
    onClose();
    toast(password ? t("Your name and password are saved.") : t("Your name is saved."));
  };
  return html`<${Sheet} title=${t("Name and password")} onClose=${onClose}>
    <${Form} submit=${save}>
      <${Field} label=${t("Your name")} name="name" autocomplete="username" defaultValue=${me.name}
        required />
      ${
        me.has_password &&
        html`<${Field} label=${t("Current password")} name="current" type="password"
            autocomplete="current-password" required=${changes && !may("owner")}
          hint=${may("owner") && t("Leave it empty if you have just come by a sign-in link.")} />`
      }
      <${Field} label=${t("New password")} name="password" type="password"
        autocomplete="new-password" onValue=${(text) => setChanges(Boolean(text))}
        hint=${t("Leave it empty to change only your name.")} />
    <//>
  <//>`;
}

function Looks() {
  const { themes, languages } = useStore((state) => state.ui);
  const menu = (what, label, options) => html`<${Field} label=${label} defaultValue=${chosen(what)}
    options=${[["", t("Same as this device")], ...options]}
    onValue=${(value) => choose(what, value)} />`;
  const offered = themes.map((theme) => [themeId(theme), theme.name || theme.id]);
  return html`<${Section} title=${t("On this device")}
    note=${t("Plugins can add themes and languages.")}>
    <${Card}>
      ${menu("theme", t("Theme"), [["light", t("Light")], ["dark", t("Dark")], ...offered])}
      ${menu("language", t("Language"), [
        ["en", "English"],
        ...languages.map(({ id, name }) => [id, name || id]),
      ])}
    <//>
  <//>`;
}

function Install() {
  const offer = useStore((state) => state.installOffer);
  if (matchMedia("(display-mode: standalone)").matches) return null;
  const steps = t("In the browser's menu, or under Share, choose Add to Home Screen.");
  return html`<${Row} icon="download" title=${t("Install as an app")} detail=${!offer && steps}
    onClick=${offer ? () => offer.prompt() : undefined} />`;
}

export default function Account() {
  const me = useStore((state) => state.me);
  const version = useStore((state) => state.status.version);
  const [changing, change] = useState(false);
  if (!me) return null;
  const role = { owner: t("Owner"), member: t("Member of the household"), guest: t("Guest") }[
    me.role
  ];
  return html`<${Page} title=${t("Account")} parent=${["more"]}>
    <div class="who">
      <span aria-hidden="true">${[...me.name][0].toUpperCase()}</span>
      <p><strong>${me.name}</strong>${role}</p>
    </div>
    <${List}>
      <${Row} icon="edit" title=${t("Change name and password")} onClick=${() => change(true)} />
      ${may("member") && html`<${Row} icon="key" title=${t("Keys for scripts")} to=${["keys"]} />`}
      <${Row} icon="shield" title=${t("Secure connection")} to=${["https"]} />
      <${Install} />
    <//>
    <${Looks} />
    <${Button} kind="danger" onClick=${signOut}>${t("Sign out")}<//>
    <p class="note">HomeAgent Edge ${version}</p>
    ${changing && html`<${Password} me=${me} onClose=${() => change(false)} />`}
  <//>`;
}
