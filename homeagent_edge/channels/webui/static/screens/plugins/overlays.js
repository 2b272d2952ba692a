// An overlay floats above the screen, one at a time. It never blocks the page, and can always be dismissed.
import { html, t, useState, useStore } from "../../kit/index.js";
import { dismiss, isDismissed } from "../../lib/looks.js";
import { Contribution } from "./widgets.js";

export default function Overlays() {
  const overlay = useStore((state) => state.ui.overlays).find((one) => !isDismissed(one));
  const [, redraw] = useState();
  return html`<aside class="overlay" aria-label=${t("From a plugin")} aria-live="polite">
    ${
      overlay &&
      html`<${Contribution} item=${overlay} onClose=${() => {
        dismiss(overlay);
        redraw({});
      }} />`
    }
  </aside>`;
}
