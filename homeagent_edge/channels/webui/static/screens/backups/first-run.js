import {
  Button,
  capital,
  Field,
  Form,
  html,
  Notice,
  Sheet,
  send,
  t,
  useLoad,
  useState,
  when,
} from "../../kit/index.js";
import { choose } from "../../lib/looks.js";
import { Restarting } from "./restart.js";

/** A header holds only ASCII. */
const headers = ({ passphrase = "", code = "" }) => ({
  "Content-Type": "application/octet-stream",
  "X-Passphrase": encodeURIComponent(passphrase),
  "X-Setup-Code": encodeURIComponent(code),
});

export async function restore(path, values) {
  await send(path, { method: "POST", headers: headers(values), body: values.file });
  // A restored hub is set up already.
  choose("first-run", "");
}

const Passphrase = () => html`
  <${Field} label=${t("Passphrase")} name="passphrase" type="password" autocomplete="off"
    hint=${t("The one that was chosen when the backup was saved.")} />
`;

export const FileFields = () => html`
  <${Field} label=${t("Backup file")} name="file" type="file" required />
  <${Passphrase} />
`;

/** The value of `copy` is the query that restores it. */
export const StickFields = ({ copies }) => html`
  <${Field} label=${t("Backup")} name="copy"
    options=${copies.map(({ stick, name, created }) => [
      String(new URLSearchParams({ stick, name })),
      capital(when(created)),
    ])} />
  <${Passphrase} />
`;

/** For a hub that has no owner yet. Whoever came by its link is `signedIn`. */
export function RestoreLink({ setup, signedIn }) {
  const path = signedIn ? "/backups/restore" : "/setup/restore";
  const [step, setStep] = useState();
  const offers = useLoad(signedIn ? "/backups/offer" : path);
  const { offer, on_sticks: copies } = offers.data ?? {};
  const submit = async (values) => {
    const query = step === "offer" ? `name=${offer.name}` : values.copy;
    await restore(query ? `${path}?${query}` : path, values);
    setStep("restarting");
  };
  const form = html`<${Form} submit=${submit} label=${t("Restore")}>
    <p>${t("Afterwards, sign in with the name and password that you had then.")}</p>
    ${step === "file" && html`<${FileFields} />`}
    ${step === "stick" && html`<${StickFields} copies=${copies} />`}
    ${
      !signedIn &&
      setup === "needs_code" &&
      html`<${Field} label=${t("This hub's setup code")}
        name="code" autocomplete="off" required />`
    }
  <//>`;
  return html`
    ${
      offer &&
      html`<${Notice}
          action=${html`<${Button} onClick=${() => setStep("offer")}>${t("Restore it")}<//>`}>
        ${t("This hub's database was damaged. The last good backup was made {when}.", {
          when: when(offer.created),
        })}
      <//>`
    }
    ${
      copies &&
      html`<${Notice}
          action=${html`<${Button} onClick=${() => setStep("stick")}>${t("Restore from it")}<//>`}>
        ${t("The USB stick holds a backup that was made {when}.", {
          when: when(copies[0].created),
        })}
      <//>`
    }
    <${Button} kind="plain" onClick=${() => setStep("file")}>${t("Restore a backup")}<//>
    ${
      step &&
      html`<${Sheet} title=${t("Restore a backup")} onClose=${() => setStep()}>
        ${step === "restarting" ? html`<${Restarting} />` : form}
      <//>`
    }
  `;
}
