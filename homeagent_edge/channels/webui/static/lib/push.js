// This browser's Web Push subscription. It is one person's, and ends when they sign out.
import { api } from "./api.js";
import { choose, chosen } from "./looks.js";
import { state } from "./store.js";
import { t } from "./text.js";

const manager = async () => (await navigator.serviceWorker?.getRegistration())?.pushManager;
const bytesOf = (key) =>
  Uint8Array.from(atob(key.replaceAll("-", "+").replaceAll("_", "/")), (it) => it.charCodeAt(0));

/** `[user, destination]`, or nothing. */
export const subscribed = () => chosen("push").split(" ");

function deviceName() {
  const kinds = ["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"];
  return kinds.find((kind) => navigator.userAgent.includes(kind)) ?? "browser";
}

async function end() {
  await (await (await manager())?.getSubscription())?.unsubscribe();
  choose("push", "");
}

export async function subscribe() {
  // It comes first, since Safari asks only straight after a tap.
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error(t("This browser blocks the hub's notifications. Allow them in its settings."));
  const push = await manager();
  if (!push) throw new Error(t("This device must first trust the hub's certificate."));
  const { key } = await api("GET", "/alerts/push");
  await end(); // an earlier one may be for another key
  const made = await push
    .subscribe({ userVisibleOnly: true, applicationServerKey: bytesOf(key) })
    .catch(() => Promise.reject(new Error(t("This browser cannot reach its push service."))));
  const added = await api("POST", "/alerts/push", { ...made.toJSON(), label: deviceName() });
  choose("push", `${state.me.id} ${added.id}`);
  return added;
}

/** If the hub is not told, it learns of it from the push service. */
export async function unsubscribe() {
  const [user, destination] = subscribed();
  if (!user) return;
  await end().catch(() => {});
  if (user === state.me?.id)
    await api("DELETE", `/alerts/destinations/${destination}`).catch(() => {});
}
