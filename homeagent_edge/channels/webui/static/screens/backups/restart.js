import { html, Loading, t, useEffect } from "../../kit/index.js";

const POLL_MS = 1500;

/** Shown once the hub has agreed to restart. It reloads the page when the hub is back. */
export function Restarting() {
  useEffect(() => {
    const look = () =>
      fetch("/healthz").then(
        ({ ok }) => ok && location.reload(),
        () => {},
      );
    const timer = setInterval(look, POLL_MS);
    return () => clearInterval(timer);
  }, []);
  return html`<${Loading}>${t("The hub is restarting. This page comes back by itself.")}<//>`;
}
