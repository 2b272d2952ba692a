import {
  Button,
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
import { Restarting } from "./restart.js";

/** A header holds only ASCII. */
const headers = ({ passphrase = "", code = "" }) => ({
  "Content-Type": "application/octet-stream",
  "X-Passphrase": encodeURIComponent(passphrase),
  "X-Setup-Code": encodeURIComponent(code),
});

export const restore = (path, values) =>
  send(path, { method: "POST", headers: headers(values), body: values.file });

export const FileFields = () => html`
  <${Field} label=${t("Backup file")} name="file" type="file" required />
  <${Field} label=${t("Passphrase")} name="passphrase" type="password" autocomplete="off"
    hint=${t("The one that was chosen when the backup was saved.")} />
`;

/** For a hub that has no owner yet. Whoever came by its link is `signedIn`. */
export function RestoreLink({ setup, signedIn }) {
  const path = signedIn ? "/backups/restore" : "/setup/restore";
  const [step, setStep] = useState();
  const offer = useLoad(signedIn ? "/backups" : path).data?.offer;
  const submit = async (values) => {
    await restore(step === "offer" ? `${path}?name=${offer.name}` : path, values);
    setStep("restarting");
  };
  const form = html`<${Form} submit=${submit} label=${t("Restore")}>
    <p>${t("Afterwards, sign in with the name and password that you had then.")}</p>
    ${step === "file" && html`<${FileFields} />`}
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
    <${Button} kind="plain" onClick=${() => setStep("file")}>${t("Restore a backup")}<//>
    ${
      step &&
      html`<${Sheet} title=${t("Restore a backup")} onClose=${() => setStep()}>
        ${step === "restarting" ? html`<${Restarting} />` : form}
      <//>`
    }
  `;
}
