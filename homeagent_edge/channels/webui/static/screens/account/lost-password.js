import { api, Field, Form, html, Sheet, t, toast } from "../../kit/index.js";
import { signIn } from "../../lib/live.js";

export default function LostPassword({ onClose }) {
  const submit = async ({ code, password }) => {
    const { name } = await api("POST", "/setup/reset", { code, password });
    await signIn(name, password);
    toast(t("Your password is saved. You sign in as {name}.", { name }));
  };
  return html`<${Sheet} title=${t("Lost your password?")} onClose=${onClose}>
    <p>${t(
      "An owner can set a new one for you. If you are the owner, and the hub runs from a card:",
    )}</p>
    <ol class="lost-steps">
      <li>${t("Unplug the hub, and put its card in a computer.")}</li>
      <li>${t(
        "Make up a code of 8 or more letters and digits. Add this line to homeagent.txt, with your code after it:",
      )} <code>
        reset_code=</code></li>
      <li>${t("Start the hub with the card, and give the code here within an hour.")}</li>
    </ol>
    <${Form} submit=${submit} label=${t("Save and sign in")}>
      <${Field} label=${t("Reset code")} name="code" autocomplete="off" autocapitalize="off"
        required />
      <${Field} label=${t("New password")} name="password" type="password"
        autocomplete="new-password" minlength="8" required />
    <//>
    <p>${t("On a hub with a terminal, this prints a link that signs you in:")} <code>homeagent link
    </code></p>
  <//>`;
}
