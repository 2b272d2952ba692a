// Adding a device of one's own: by a code that is sent from it, or by its address.
import {
  api,
  Field,
  Form,
  html,
  Loaded,
  Sheet,
  t,
  toast,
  useEffect,
  useLoad,
  useMemo,
} from "../../kit/index.js";
import { Copyable } from "../shared/parts.js";

const hardToGuess = () =>
  `home-${[...crypto.getRandomValues(new Uint32Array(3))].map((it) => it.toString(36)).join("")}`;

function ByCode({ transport: { name, label }, destinations, onClose }) {
  const from = useLoad(() => api("POST", "/alerts/destinations", { transport: name }));
  const before = useMemo(() => destinations.length, []);
  useEffect(() => {
    if (destinations.length <= before) return;
    toast(t("{label} is linked.", { label }));
    onClose();
  }, [destinations.length]);
  const show = ({ code, help, url, seconds }) => html`<p>${help}</p>
    <${Copyable} text=${code} />
    ${url && html`<a class="button primary" href=${url} target="_blank" rel="noreferrer">${t("Open {label}", { label })}</a>`}
    <p class="note">
      ${t("It works once, for {minutes} minutes. Whoever sends it can ask the house as you.", { minutes: seconds / 60 })}
    </p>`;
  return html`<${Loaded} from=${from}>${show}<//>`;
}

function ByAddress({ transport: { name, help }, onAdded, onClose }) {
  const suggested = useMemo(() => (name === "ntfy" ? hardToGuess() : ""), []);
  const add = async ({ address }) => {
    await onAdded(await api("POST", "/alerts/destinations", { transport: name, address }));
    onClose();
  };
  return html`<${Form} submit=${add} label=${t("Add and test")}>
    <${Field} label=${name === "ntfy" ? t("Topic") : t("Address")} name="address" hint=${help}
      defaultValue=${suggested} maxlength="200" autocapitalize="off" autocomplete="off" required />
  <//>`;
}

export function Link(props) {
  const Body = props.transport.link === "code" ? ByCode : ByAddress;
  return html`<${Sheet} title=${props.transport.label} onClose=${props.onClose}>
    <${Body} ...${props} />
  <//>`;
}
