// Emergencies, and timers that ring: on every screen, until someone answers.
import { api, Button, html, Icon, t, useEffect, useLoad, useStore, when } from "../kit/index.js";
import { singleTap, useArmed } from "../lib/hooks.js";
import { subscribed, unsubscribe } from "../lib/push.js";
import { ring } from "../lib/ringer.js";

const HIDDEN_POLL_MS = 30_000;
const SOUNDING_POLL_MS = 3000;

function Card({ icon, text, at, emergency, children }) {
  const armed = useArmed();
  return html`<li class=${emergency ? "emergency" : ""}>
    <${Icon} name=${icon} />
    <p><strong>${text}</strong> ${when(at)}</p>
    <fieldset class="choices" disabled=${!armed}>${children}</fieldset>
  </li>`;
}

/** A hidden page has no event stream, so it asks: now and then, and when a timer is due. */
function useRefresh(timers, alerts, sound) {
  const hidden = useStore((state) => state.asleep);
  useEffect(() => {
    if (!hidden && !sound) return;
    const running = timers.data?.timers.filter((timer) => timer.due && !timer.overdue) ?? [];
    const dues = running.map((timer) => timers.data.read + timer.seconds_left * 1000 - Date.now());
    const usual = sound ? SOUNDING_POLL_MS : HIDDEN_POLL_MS;
    const wait = Math.max(Math.min(usual, ...dues), 0) + 500;
    const poll = setInterval(() => Promise.all([timers.reload(), alerts.reload()]), wait);
    return () => clearInterval(poll);
  }, [hidden, sound, timers.data]);
}

export const useTimers = () =>
  useLoad(
    async () => ({ ...(await api("GET", "/timers")), read: Date.now() }),
    ["timers_changed", "plugins_changed"],
  );
export const useAlerts = () => useLoad("/alerts", ["alerts_changed", "plugins_changed"]);

export function Ringing() {
  const me = useStore((state) => state.me?.id);
  const [timers, alerts] = [useTimers(), useAlerts()];
  const rings = timers.data?.ringing ?? [];
  const emergencies = (alerts.data?.alerts ?? []).filter(
    ({ urgency, button }) => urgency === "emergency" && button,
  );
  const sound = emergencies.length ? "emergency" : rings.some((it) => it.sounding) && "timer";
  useEffect(() => (sound ? ring(sound) : undefined), [sound]);
  useEffect(() => void (me && subscribed()[0] !== me && unsubscribe()), [me]);
  useRefresh(timers, alerts, sound);

  // Any change moves the cards, so all of them are made anew, and wait to be armed.
  const list = [...emergencies, ...rings].map(({ id }) => id).join();
  const post = (path, from) => singleTap(() => api("POST", path, {}).finally(from.reload));
  const emergency = ({ id, text, at, button }) =>
    html`<${Card} key="${id} ${list}" icon="siren" text=${text} at=${at} emergency>
      <${Button} kind="primary" onClick=${post(`/alerts/${id}/answer`, alerts)}>${t(button)}<//>
    <//>`;
  const rung = ({ id, text, at }) => {
    const path = `/timers/${encodeURIComponent(id)}`;
    return html`<${Card} key="${id} ${list}" icon="timer" text=${text} at=${at}>
      <${Button} onClick=${post(`${path}/snooze`, timers)}>${t("Snooze")}<//>
      <${Button} kind="primary" onClick=${post(`${path}/stop`, timers)}>${t("Stop")}<//>
    <//>`;
  };
  return html`<ul class="ringing" aria-label=${t("Ringing")} aria-live="assertive">
    ${emergencies.map(emergency)}${rings.toReversed().map(rung)}
  </ul>`;
}
