import {
  Button,
  Field,
  Form,
  Gate,
  html,
  Lazy,
  replace,
  state,
  t,
  useState,
} from "../kit/index.js";
import { signIn } from "../lib/live.js";

export function SignIn() {
  const [lost, setLost] = useState(false);
  const submit = ({ name, password, remember }) => {
    // Left over from before a restore. Steps that were really begun are resumed from Home.
    if (state.route.name === "first-run") replace("home");
    return signIn(name.trim(), password, Boolean(remember));
  };
  return html`<${Gate} title=${t("Welcome home")}>
    <${Form} label=${t("Sign in")} submit=${submit}>
      <${Field} label=${t("Name")} name="name" autocomplete="username" autocapitalize="none"
        required />
      <${Field} label=${t("Password")} name="password" type="password"
        autocomplete="current-password" required />
      <${Field} label=${t("Stay signed in")} name="remember" type="checkbox" defaultChecked />
    <//>
    <${Button} kind="plain" onClick=${() => setLost(true)}>${t("Lost your password?")}<//>
    ${lost && html`<${Lazy} file="account/lost-password" onClose=${() => setLost(false)} />`}
  <//>`;
}
