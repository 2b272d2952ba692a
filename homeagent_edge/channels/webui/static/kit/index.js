// What a screen is built from.
export { api, send } from "../lib/api.js";
export { keepDraft, useDraft } from "../lib/drafts.js";
export { singleTap, useAction, useEvent, useLoad, useNow, usePoll } from "../lib/hooks.js";
export { plainly, pluginTitle } from "../lib/plain.js";
export { back, go, href, replace } from "../lib/route.js";
export { may } from "../lib/screens.js";
export { state, toast, useStore } from "../lib/store.js";
export * from "../lib/text.js";
export * from "../lib/ui.js";
export * from "./forms.js";
export * from "./icon.js";
export * from "./layout.js";
export * from "./lazy.js";
export * from "./sheet.js";
export * from "./states.js";
