// What a plugin may do, in words, and an owner's answers to what it asks for.
import {
  api,
  Button,
  html,
  List,
  Notice,
  pluginTitle,
  Row,
  Section,
  Switch,
  t,
} from "../../kit/index.js";
import { path } from "../shared/parts.js";

export const START_MS = 90_000;

/** `[title, what it means]` for each permission that needs a grant. */
const grantable = () => ({
  "hooks.register": [
    t("Read and edit conversations"),
    t("It hears what everyone says to the hub."),
  ],
  network: [t("Use the network"), t("It could send what it learns out of the house.")],
  "devices.read": [t("See your devices"), t("Including when doors open and who is moving about.")],
  "devices.control": [
    t("Control your devices"),
    t("Locks and other guarded ones still wait for a person."),
  ],
  "devices.provide": [t("Add devices"), t("They appear on Home beside your own.")],
  "settings.cross": [
    t("Read and change other settings"),
    t("It cannot read passwords, but could change where they are sent."),
  ],
  "memory.private": [
    t("Read private memories"),
    t("Only while that person is asking for something."),
  ],
  "tools.call": [t("Use other plugins' tools"), t("With the rights of a guest.")],
  alerts: [
    t("Carry alerts"),
    t("Also the private ones of those who link it, for whom it can then speak."),
  ],
  providers: [
    t("Stand in for a model or for memory"),
    t("Only if you then choose it in Settings."),
  ],
});

const unsandboxed = () => [
  t("Run with no sandbox"),
  t("This system cannot confine it. It could read and change everything that the hub can."),
];

export const wordsFor = (permission, about) =>
  (permission === "unsandboxed" ? unsandboxed() : grantable()[permission]) ?? [
    t("May {about}", { about: about ?? permission }),
  ];

/** What it holds without asking, as a sentence. */
export function baseline({ held, about }) {
  const telling = ["memory", "input", "tools.register", "ui.contribute", "ui.themes"];
  const things = telling.filter((name) => held.includes(name)).map((name) => t(about[name]));
  const list = new Intl.ListFormat(document.documentElement.lang).format(things);
  return things.length ? t("While it is on, it can {list}.", { list }) : "";
}

export const decide = (plugin, decision) =>
  api("POST", path`/plugins/${plugin}/permissions`, decision, START_MS);

export function Request({ plugin, permission, about, onAnswer }) {
  const [title, meaning] = wordsFor(permission, about);
  const answer = (how) => () => decide(plugin, { [how]: [permission] }).then(onAnswer);
  return html`<div class="card plugin-request" role="group" aria-label=${title}>
    <div>
      <p class="note">${t("{name} asks to", { name: pluginTitle(plugin) })}</p>
      <strong>${title}</strong>
      <p class="note">${meaning}</p>
    </div>
    <div class="choices">
      <${Button} onClick=${answer("deny")}>${t("Don't allow")}<//>
      <${Button} kind="primary" onClick=${answer("grant")}>${t("Allow")}<//>
    </div>
  </div>`;
}

export function Rights({ rights, reload }) {
  const { name, granted, suspended, about } = rights;
  const set = (permission) => (on) =>
    decide(name, { [on ? "grant" : "deny"]: [permission] }).then(reload);
  const resume = html`<${Button} onClick=${() => decide(name, { grant: [] }).then(reload)}>
    ${t("Allow again")}<//>`;
  const row = (permission) => {
    const [title, meaning] = wordsFor(permission, about[permission]);
    const on = granted.includes(permission);
    // Any grant ends a suspension, which must be a choice of its own.
    return html`<${Row} key=${permission} title=${title} detail=${meaning}>
      <${Switch} label=${title} checked=${on} disabled=${suspended && !on}
        onChange=${set(permission)} />
    <//>`;
  };
  return html`<${Section} title=${t("What it may do")} note=${baseline(rights)}>
    ${
      suspended &&
      html`<${Notice} action=${resume}>
        ${t("It was replaced by a program on the hub, so what you allowed is on hold.")}<//>`
    }
    <${List}>${[...new Set([...Object.keys(grantable()), ...granted])].map(row)}<//>
  <//>`;
}
