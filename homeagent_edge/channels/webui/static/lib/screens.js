// The screens, which each built-in lists in its plugin.json.
import { state } from "./store.js";
import { t } from "./text.js";

const ROLES = ["guest", "member", "owner"];

/** Only spares people what would be refused: the hub enforces roles. */
export const may = (role) => ROLES.indexOf(state.me?.role) >= ROLES.indexOf(role);

/** Those that this user may open, in the order of the menu. */
export const screens = () =>
  (state.status.screens ?? [])
    .filter(({ role }) => may(role))
    .map((screen) => ({
      ...screen,
      title: t(screen.title),
      file: screen.file || `${screen.name}/index`,
    }));
