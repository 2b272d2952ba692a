import {
  api,
  Button,
  confirm,
  Field,
  Form,
  html,
  List,
  Loaded,
  Page,
  Row,
  Section,
  Sheet,
  t,
  toast,
  useLoad,
  useState,
  useStore,
} from "../../kit/index.js";
import { joined, path } from "../shared/parts.js";

/** `[name, what they may do]` */
const roles = () => ({
  member: [t("Member"), t("Uses everything in the home, approves unlocking, and makes rules.")],
  guest: [
    t("Guest"),
    t("Uses lights and the like. Cannot unlock alone, or see memory and activity."),
  ],
  owner: [t("Owner"), t("Can also change people, plugins and settings.")],
});

function Person({ person, done, onClose }) {
  const [role, setRole] = useState(person.role ?? "member");
  const own = path`/users/${person.id}`;
  const save = async ({ name, password }) => {
    const body = { name, role, password: password || undefined };
    try {
      await api(person.id ? "PATCH" : "POST", person.id ? own : "/users", body);
    } catch (error) {
      if (!error.message.includes("erase_private")) throw error;
      const text = t(
        "With their password you could read what is theirs alone. So their chats, reminders, private memories and keys are erased first.",
      );
      if (
        !(await confirm({
          title: t("Start {name} afresh?", person),
          text,
          action: t("Erase and set it"),
          danger: true,
        }))
      )
        return;
      await api("PATCH", own, { ...body, erase_private: true });
    }
    done(t("Saved."));
  };
  const remove = async () => {
    const text = t(
      "They are signed out at once, and their keys stop working. Their timers end, and their chats and private memories are erased.",
    );
    if (
      !(await confirm({
        title: t("Remove {name}?", person),
        text,
        action: t("Remove"),
        danger: true,
      }))
    )
      return;
    await api("DELETE", own);
    done(t("{name} is removed.", person));
  };
  return html`<${Sheet} title=${person.name ?? t("Add a person")} onClose=${onClose}>
    <${Form} submit=${save}>
      <${Field} label=${t("Name")} name="name" defaultValue=${person.name} maxlength="100"
        autocomplete="off" required />
      <${Field} label=${t("Role")} value=${role} onValue=${setRole} hint=${roles()[role][1]}
        options=${Object.entries(roles()).map(([value, [words]]) => [value, words])} />
      <${Field} label=${person.has_password ? t("New password") : t("Password")} name="password"
        type="password" minlength="8" autocomplete="new-password"
        hint=${
          person.has_password
            ? t("Leave it empty to keep theirs. A new one signs them out.")
            : t("8 characters or more. Without one, they cannot sign in here.")
        } />
    <//>
    ${person.id && html`<${Button} kind="danger" onClick=${remove}>${t("Remove this person")}<//>`}
  <//>`;
}

function Pin() {
  const { data, reload } = useLoad("/pin");
  const [open, setOpen] = useState(false);
  const save = async (pin, text) => {
    await api("PUT", "/pin", { pin });
    setOpen(false);
    toast(text);
    await reload();
  };
  return (
    data &&
    html`<${Section} title=${t("The PIN")}
        note=${t(
          "With it, someone at a speaker can unlock a door without a phone. Anyone in earshot hears it too.",
        )}>
      <${List}><${Row} icon="lock" title=${data.set ? t("Change the PIN") : t("Set a PIN")}
        value=${data.set ? t("On") : t("Off")} onClick=${() => setOpen(true)} /><//>
      ${
        open &&
        html`<${Sheet} title=${t("The PIN")} onClose=${() => setOpen(false)}>
          <${Form} submit=${({ pin }) => save(pin, t("The PIN is set."))}>
            <${Field} label=${t("New PIN")} name="pin" inputmode="numeric" pattern="[0-9]{4,12}"
              autocomplete="off" required
              hint=${t("4 to 12 digits. It is not shown again.")} />
          <//>
          ${
            data.set &&
            html`<${Button} kind="danger"
              onClick=${() => save(null, t("The PIN is removed."))}>${t("Remove the PIN")}<//>`
          }
        <//>`
      }
    <//>`
  );
}

export function People() {
  const me = useStore((state) => state.me);
  const from = useLoad("/users");
  const [person, edit] = useState(null);
  const done = (text) => {
    edit(null);
    toast(text);
    return from.reload();
  };
  const row = (user) => {
    const detail = joined(
      roles()[user.role][0],
      user.id === me.id ? t("You") : !user.has_password && t("No password yet"),
    );
    const opens = user.id === me.id ? { to: ["account"] } : { onClick: () => edit(user) };
    return html`<${Row} key=${user.id} icon="person" title=${user.name} detail=${detail}
      ...${opens} />`;
  };
  return html`<${Page} title=${t("People")} parent=${["system"]}>
    <${Loaded} from=${from}>${({ users }) => html`<${List}>${users.map(row)}<//>
      <${Button} kind="primary" icon="plus" onClick=${() => edit({})}>${t("Add a person")}<//>
      <${Pin} />`}<//>
    ${person && html`<${Person} person=${person} done=${done} onClose=${() => edit(null)} />`}
  <//>`;
}
