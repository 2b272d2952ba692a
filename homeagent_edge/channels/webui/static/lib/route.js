// Where the reader is: `#/rules/42` is the screen `rules` with the path ["42"].
import { update } from "./store.js";

export const href = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

let depth = -1;

function follow() {
  // Each entry learns how many of this page's lie before it, so that `back` never leaves the page.
  depth = history.state?.depth ?? depth + 1;
  history.replaceState({ depth }, "");
  const [name, ...path] = location.hash.replace(/^#\/?/, "").split("/").map(decoded);
  update({ route: { name: name || "home", path } });
}

export function go(...parts) {
  location.hash = href(...parts);
}

/** Like `go`, but the back button skips the place that is left. */
export function replace(...parts) {
  history.replaceState({ depth }, "", href(...parts));
  follow();
}

/** Go back, or to `parts` if the page was opened right here. */
export const back = (...parts) => (depth > 0 ? history.back() : replace(...parts));

addEventListener("hashchange", follow);
follow();
