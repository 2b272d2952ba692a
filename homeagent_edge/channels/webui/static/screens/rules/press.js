// The remote, gesture and button that set a rule off. Only what the remote sends is offered.
import { Field, html, t } from "../../kit/index.js";
import { choice } from "../../lib/words.js";
import { DevicePicker, including, useDevice } from "../shared/fields.js";

const USUAL = ["single", "double", "hold"]; // for a remote whose driver cannot say

const isRemote = (device) => device.kind === "button" || device.gestures?.length > 0;
const pressOf = ({ gesture }) => (gesture === "press" ? "single" : gesture);

export function Press({ value, onValue }) {
  const gestures = useDevice(value.device)?.gestures ?? [];
  const words = {
    any: t("Any press"),
    single: t("Once"),
    double: t("Twice"),
    triple: t("Three times"),
    quadruple: t("Four times"),
    quintuple: t("Five times"),
    hold: t("Held"),
    release: t("Released after a hold"),
    turn: t("Turned"),
  };
  const presses = ["any", ...(gestures.length ? new Set(gestures.map(pressOf)) : USUAL)];
  const buttonsOf = (press) =>
    gestures.filter((one) => pressOf(one) === press).map(({ button }) => button);
  const buttons = buttonsOf(value.press);
  const named = buttons.filter(Boolean).map((one) => [one, choice(one)]);
  const unnamed = buttons.includes("")
    ? [
        ["", t("The main one")],
        ["any", t("Any")],
      ]
    : [["", t("Any")]];
  const choose = (press) =>
    onValue({
      ...value,
      press,
      button: buttonsOf(press).includes(value.button) ? value.button : undefined,
    });
  return html`
    <${DevicePicker} fits=${isRemote} value=${value.device}
      onValue=${(one) => onValue({ device: one?.id ?? "", press: "any" })} />
    <div class="pair">
      <${Field} label=${t("Pressed")} value=${value.press} onValue=${choose}
        options=${including(
          presses.map((one) => [one, words[one] ?? choice(one)]),
          value.press,
          words[value.press] ?? choice(value.press),
        )} />
      ${
        (named.length > 0 || value.button) &&
        html`<${Field} label=${value.press === "turn" ? t("Direction") : t("Button")}
          value=${value.button ?? ""} options=${including([...unnamed, ...named], value.button)}
          onValue=${(button) => onValue({ ...value, button: button || undefined })} />`
      }
    </div>
  `;
}
