import { singleTap, useArmed } from "../lib/hooks.js";
import { state, update, useStore } from "../lib/store.js";
import { t } from "../lib/text.js";
import { html, useEffect, useLayoutEffect, useRef } from "../lib/ui.js";
import { Button } from "./forms.js";

const TOAST_MS = 6000;

/** A modal dialog: within the thumb's reach on a phone, centred on a desktop. */
export function Sheet({ title, onClose, children }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    element.firstChild.focus();
    update({ sheets: [...state.sheets, dialog] });
    return () => {
      element.close();
      update({ sheets: state.sheets.filter((other) => other !== dialog) });
    };
  }, []);
  // A drag that starts inside and ends outside also clicks the dialog, and must not close it.
  const pressed = useRef();
  const outside = ({ target }) =>
    target === dialog.current && pressed.current === target && onClose();
  const cancel = (event) => event.target === dialog.current && onClose();
  return html`<dialog ref=${dialog} aria-label=${title} onCancel=${cancel} onClick=${outside}
    onPointerDown=${({ target }) => (pressed.current = target)}>
    <div class="sheet" tabindex="-1">
      <header><h2>${title}</h2><${Button} icon="close" label=${t("Close")}
        onClick=${() => void onClose()} /></header>
      ${children}
    </div>
    <${Toast} within=${dialog} />
  </dialog>`;
}

/** Resolves to whether the person agreed. */
export function confirm({ title, text, action, danger = false }) {
  state.question?.answer(false);
  return new Promise((resolve) => {
    const answer = (agreed) => {
      update({ question: null });
      resolve(agreed);
    };
    update({ question: { title, text, action, danger, answer } });
  });
}

export function Question({ title, text, action, danger, answer }) {
  const armed = useArmed();
  return html`<${Sheet} title=${title} onClose=${() => answer(false)}>
    ${text && html`<p>${text}</p>`}
    <div class="choices">
      <button onClick=${() => answer(false)}>${t("Cancel")}</button>
      <button class=${danger ? "danger" : "primary"} disabled=${!armed}
        onClick=${() => answer(true)}>
        ${action}
      </button>
    </div>
  <//>`;
}

/** Drawn in the topmost sheet, if there is one: all else lies under it and cannot be tapped. */
export function Toast({ within }) {
  const toast = useStore((now) => (now.sheets.at(-1) === within ? now.toast : null));
  useEffect(() => {
    const timer = toast && setTimeout(() => update({ toast: null }), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  const act = () => {
    update({ toast: null });
    toast.action.run();
  };
  return (
    toast &&
    html`<div class="toast" role="alert">
      <p>${toast.text}</p>
      ${toast.action && html`<${Button} kind="plain" onClick=${singleTap(act)}>${toast.action.label}<//>`}
    </div>`
  );
}
