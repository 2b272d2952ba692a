// The service worker keeps one page, which says that the hub is out of reach. It never answers
// for the API or for the page's code, so nothing old can be shown as if it were live.
const worker = /** @type {any} */ (self); // its types cannot be mixed with the page's
const OFFLINE = "/offline.html";
const KEPT = [OFFLINE, "/icon.svg", "/style/base.css", "/style/dark.css"];
const PATIENCE_MS = 10_000;

worker.addEventListener("install", (event) => {
  event.waitUntil(
    caches
      .open("offline")
      .then((cache) => cache.addAll(KEPT))
      .then(() => worker.skipWaiting()),
  );
});

worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

async function fromHub(request, standIn) {
  const silence = new Promise((_, reject) => setTimeout(reject, PATIENCE_MS));
  try {
    return await Promise.race([fetch(request), silence]);
  } catch {
    return (await caches.match(standIn, { ignoreVary: true })) ?? Response.error();
  }
}

worker.addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  if (pathname === "/") event.respondWith(fromHub(event.request, OFFLINE));
  else if (KEPT.includes(pathname)) event.respondWith(fromHub(event.request, pathname));
});

const notify = (title, options) =>
  worker.registration.showNotification(title || "HomeAgent", { icon: "/icon-192.png", ...options });

worker.addEventListener("push", (event) => {
  const { id, title, text, urgency, button } = event.data.json();
  event.waitUntil(
    notify(title, {
      body: text,
      tag: id,
      renotify: true, // an emergency comes again under the same id
      requireInteraction: urgency === "emergency" || Boolean(button),
      actions: button ? [{ action: "answer", title: button }] : [],
    }),
  );
});

async function answer({ tag, title, body }) {
  const reply = await fetch(`/api/v1/alerts/${encodeURIComponent(tag)}/answer`, {
    method: "POST",
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  if (reply?.ok || reply?.status === 404) return;
  await notify(title, { body: `${body}\nYour answer did not reach the hub.`, tag });
}

async function showPage() {
  const [open] = await worker.clients.matchAll({ type: "window" });
  await (open ? open.focus() : worker.clients.openWindow("/"));
}

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(event.action === "answer" ? answer(event.notification) : showPage());
});
