import {
  api,
  Button,
  capital,
  confirm,
  day,
  Empty,
  Field,
  Form,
  html,
  List,
  Loaded,
  may,
  Notice,
  Page,
  Row,
  Sheet,
  t,
  useLoad,
  useState,
  useStore,
  when,
} from "../../kit/index.js";
import { Copyable, Fold, joined, path } from "../shared/parts.js";

function NewKey({ me, users, reload, onClose }) {
  const [key, setKey] = useState();
  const make = async (values) => {
    setKey((await api("POST", "/keys", values)).key);
    await reload();
  };
  return html`<${Sheet} title=${t("New key")} onClose=${onClose}>
    ${
      key
        ? html`<${Notice}>${t("Copy it now. It is not shown again.")}<//><${Copyable} text=${key} />
          <${Button} kind="primary" onClick=${onClose}>${t("Done")}<//>`
        : html`<${Form} submit=${make} label=${t("Make the key")}>
          <${Field} label=${t("What it is for")} name="label" maxlength="100" autocomplete="off"
            required />
          ${
            users.length > 1 &&
            html`<${Field} label=${t("Acts as")} name="user" defaultValue=${me.id}
                options=${users.map(({ id, name }) => [id, name])}
              hint=${t(
                "A key can do all that this person can. For an app that you trust less, choose a guest.",
              )} />`
          }
        <//>`
    }
  <//>`;
}

export default function Keys() {
  const me = useStore((state) => state.me);
  const from = useLoad("/keys");
  const users = useLoad(may("owner") && "/users").data?.users ?? [];
  const [adding, add] = useState(false);
  const row = ({ id, label, user, created, expires }) => {
    const name = expires ? t("A sign-in") : label || t("Unnamed key");
    const revoke = async () => {
      const question = {
        title: t("Revoke {name}?", { name }),
        text: expires
          ? t("That browser is signed out at once, even if it is this one.")
          : t("Whatever uses it stops working at once."),
        action: t("Revoke"),
        danger: true,
      };
      if (await confirm(question)) await api("DELETE", path`/keys/${id}`).then(from.reload);
    };
    const detail = joined(
      users.find((known) => known.id === user)?.name,
      expires ? capital(when(created)) : t("Made {day}", { day: day(created) }),
    );
    return html`<${Row} key=${id} icon=${expires ? "person" : "key"} title=${name} detail=${detail}>
      <${Button} icon="trash" label=${t("Revoke {name}", { name })} onClick=${revoke} />
    <//>`;
  };
  const action = html`<${Button} kind="primary" icon="plus" onClick=${() => add(true)}>
    ${t("New key")}<//>`;
  const purpose = t("A key lets a script or another app use the hub without a password.");
  const show = (data) => {
    const keys = data.keys.filter(({ expires }) => !expires);
    const sessions = data.keys.filter(({ expires }) => expires);
    return html`${
      keys.length
        ? html`<p class="lede">${purpose}</p><${List}>${keys.map(row)}<//>${action}`
        : html`<${Empty} icon="key" title=${t("No keys yet")} action=${action}>${purpose}<//>`
    }
      ${
        sessions.length > 0 &&
        html`<${Fold} title=${t("Browsers that are signed in")}><${List}>${sessions.map(row)}<//><//>`
      }`;
  };
  return html`<${Page} title=${t("Keys")} parent=${["account"]}>
    <${Loaded} from=${from}>${show}<//>
    ${
      adding &&
      html`<${NewKey} me=${me} users=${users} reload=${from.reload}
        onClose=${() => add(false)} />`
    }
  <//>`;
}
