// The Pi's 40 pins: small in a form, and large enough for a thumb in a sheet.
import { html, Icon, Sheet, t, useState } from "../../kit/index.js";

function sortOf({ pin, name, free }, chosen) {
  if (pin) return pin === chosen ? "chosen" : free ? "free" : "taken";
  return name === "GND" ? "ground" : name.includes("V") ? "power" : "taken";
}

const nameOf = ({ pin, name }) =>
  pin ? name : ({ GND: t("Ground"), "3V3": "3.3 V", "5V": "5 V" }[name] ?? t("Reserved"));

function Header({ pins, chosen, onPin }) {
  const draw = (one) => {
    const sort = sortOf(one, chosen);
    const remark = one.free ? one.also : one.used_by;
    return html`<button type="button" class="pin" data-sort=${sort} disabled=${!one.free}
      aria-pressed=${one.free ? sort === "chosen" : undefined} onClick=${() => onPin(one.pin)}>
      <span class="pin-dot">${one.position}</span>
      <span class="pin-name">${nameOf(one)}${remark && html` <small>${remark}</small>`}</span>
    </button>`;
  };
  return html`<div class="pin-header" role="group" aria-label=${t("The Pi's pins")}>
    ${pins.map(draw)}</div>`;
}

/** `pins` is the hub's header, with `free` set for those that may be chosen. */
export function PinPicker({ label, none = t("Choose a pin"), pins, value, onValue, optional }) {
  const [open, setOpen] = useState(false);
  const now = value && pins.find(({ pin }) => pin === value);
  const words = now ? t("{name}, pin {position} on the header", now) : none;
  const pick = (pin) => {
    onValue(pin);
    setOpen(false);
  };
  const check = (input) =>
    input?.setCustomValidity(now || optional ? "" : t("Choose the pin that it is wired to."));
  return html`<div class="field pin-field">
    <span class="pin-label">${label}</span>
    <button type="button" class="pin-choice" aria-label="${label}: ${words}"
      onClick=${() => setOpen(true)}>
      <span class="pin-strip">${pins.map((one) => html`<i data-sort=${sortOf(one, value)} />`)}
      </span>
      <span class="pin-words">${words}<${Icon} name="right" /></span>
    </button>
    <span class="pin-check" aria-hidden="true"><input ref=${check} tabindex="-1" inputmode="none" />
    </span>
    ${
      now?.also &&
      html`<p class="note">
        ${t("{also} usually uses this pin. Leave that off, or choose another.", now)}</p>`
    }
    ${
      open &&
      html`<${Sheet} title=${t("Choose a free pin")} onClose=${() => setOpen(false)}>
        <p>${t(
          "Hold the Pi with its pins on the right and its USB ports towards you. Pins take 3.3 V only.",
        )}</p>
        ${optional && html`<button type="button" onClick=${() => pick(undefined)}>${none}</button>`}
        <${Header} pins=${pins} chosen=${value} onPin=${pick} />
      <//>`
    }
  </div>`;
}
