import { App } from "./components/app.js";
import { resume } from "./lib/live.js";
import { applyLooks } from "./lib/looks.js";
import { update } from "./lib/store.js";
import { html, render } from "./lib/ui.js";

applyLooks();
render(html`<${App} />`, document.getElementById("app"));
resume();

addEventListener("beforeinstallprompt", (installOffer) => update({ installOffer }));
// Browsers refuse it where the certificate is not trusted, and the page works without it.
navigator.serviceWorker?.register("/worker.js").catch(() => {});
