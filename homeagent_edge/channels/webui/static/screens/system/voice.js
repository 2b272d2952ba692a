// Voice: whether the hub can hear and speak, and which room each microphone is in.
import {
  api,
  Button,
  Card,
  capital,
  confirm,
  Field,
  Form,
  html,
  List,
  Loaded,
  Page,
  Row,
  Section,
  Sheet,
  spaced,
  t,
  toast,
  useLoad,
  usePoll,
  useState,
} from "../../kit/index.js";
import { SomeSettings } from "../settings/form.js";
import { Fold, joined, path } from "../shared/parts.js";
import { Downloads } from "./downloads.js";

const POLL_MS = 4000;
const CHANGES = ["settings_changed", "plugins_changed"];

const siteName = ({ id, kind }) =>
  kind === "alsa" ? t("The hub's microphone") : capital(spaced(id));

function Site({ site, reload, onClose }) {
  const areas = useLoad("/areas").data?.areas.map(({ name }) => name) ?? [];
  const [area, setArea] = useState(site.area ?? "");
  const own = path`/voice/sites/${site.id}`;
  const done = async (text) => {
    onClose();
    toast(text);
    return reload();
  };
  const save = async ({ text, ...button }) => {
    const role = site.kind === "hermes" ? { role: text ? "text" : "full" } : {};
    const given = { area, ...role, ...button };
    // Only what was edited is sent: a room that was never chosen goes on following the site's name.
    await api(
      "PATCH",
      own,
      Object.fromEntries(
        Object.entries(given).filter(([key, value]) => value !== (site[key] ?? "")),
      ),
    );
    await done(t("Saved."));
  };
  const say = () =>
    api("POST", `${own}/say`, { text: t("This is the speaker that you chose.") }).then(() =>
      toast(t("Listen for it now.")),
    );
  const forget = async () => {
    const text = t(
      "Its room and button are forgotten. If it is still connected, it stays in the list.",
    );
    if (
      await confirm({
        title: t("Forget {name}?", { name: siteName(site) }),
        text,
        action: t("Forget"),
        danger: true,
      })
    ) {
      await api("DELETE", own).then(() => done(t("Forgotten.")));
    }
  };
  return html`<${Sheet} title=${siteName(site)} onClose=${onClose}>
    <${Form} submit=${save}>
      <${Field} label=${t("Room")} value=${area} onValue=${setArea}
        options=${[["", t("No room")], ...new Set([...areas, area].filter(Boolean))]}
        hint=${t("“The lights” then means the lights of this room.")} />
      <${Fold} title=${t("More")}>
        <${Field} label=${t("MQTT topic of a button that starts it listening")} name="listen_topic"
          defaultValue=${site.listen_topic ?? ""} autocapitalize="off" />
        <${Field} label=${t("Only if the message holds")} name="listen_payload"
          defaultValue=${site.listen_payload ?? ""} autocapitalize="off" />
        ${
          site.kind === "hermes" &&
          html`<${Field} type="checkbox" name="text" label=${t("It hears and speaks by itself")}
              defaultChecked=${site.role === "text"}
            hint=${t("The hub then answers only its text, as for a full Rhasspy.")} />`
        }
      <//>
    <//>
    <div class="choices"><${Button} icon="play" onClick=${say}>${t("Test it")}<//><${Button}
      kind="danger" onClick=${forget}>${t("Forget")}<//></div>
  <//>`;
}

function Sites() {
  const from = useLoad("/voice/sites", CHANGES);
  usePoll(from.reload, POLL_MS);
  const [site, open] = useState(null);
  const states = {
    listening: t("Listening"),
    thinking: t("Thinking"),
    speaking: t("Speaking"),
    offline: t("Out of reach"),
  };
  const row = (one) => html`<${Row} key=${one.id} icon="microphone"
    tone=${one.problem || one.state === "offline" ? "waiting" : "done"}
    title=${siteName(one)} detail=${joined(states[one.state] ?? t("Ready"), one.problem)}
    value=${one.area || t("No room")} onClick=${() => open(one)} />`;
  const show = ({ sites }) =>
    sites.length
      ? html`<${List}>${sites.map(row)}<//>`
      : html`<${Card}><p class="lede">
        ${t("None yet. Add one below, or use the microphone in the chat.")}</p><//>`;
  return html`<${Section} title=${t("Where it listens")}>
    <${Loaded} from=${from}>${show}<//>
    <${Fold} title=${t("Add a microphone")}>
      <p class="note">
        ${t(
          "A Rhasspy or ESP32 satellite appears by itself once it uses the hub's MQTT broker. Others are named here.",
        )}</p>
      <${SomeSettings}
        keys=${["satellites", "microphone", "speaker"].map((key) => `plugin.voice.${key}`)} />
    <//>
    ${site && html`<${Site} site=${site} reload=${from.reload} onClose=${() => open(null)} />`}
  <//>`;
}

export function Voice() {
  const from = useLoad("/voice", CHANGES);
  usePoll(from.reload, POLL_MS);
  const show = ({ engines, wake_word: word }) => {
    const row = (title, parts, fine) => {
      const { problem } = parts.find(({ ready }) => !ready) ?? {};
      const advice = problem?.includes("models pull")
        ? t("Fetch a model for it below.")
        : problem && capital(problem.replaceAll("`", ""));
      return html`<${Row} icon=${advice ? "unconfirmed" : "done"}
        tone=${advice ? "waiting" : "done"} title=${title} detail=${advice || fine} />`;
    };
    return html`<${List}>
        ${row(
          t("Waking"),
          [engines.wake],
          t("Say “{word}”", { word: spaced(word.replace(/^.*\/|\.tflite$/g, "")) }),
        )}
        ${row(
          t("Hearing"),
          [engines.stt, engines.vad],
          engines.stt.engine,
        )} ${row(t("Speaking"), [engines.tts], engines.tts.engine)}
      <//>
      <${Sites} />
      <${Downloads} title=${t("Models for speech")}
        fits=${(name) => /^(whisper|piper)-/.test(name)} />
      <${List}><${Row} icon="settings" title=${t("Wake word and other settings")}
        to=${["settings", "voice"]} /><//>`;
  };
  return html`<${Page} title=${t("Voice")} parent=${["system"]}><${Loaded} from=${from}>${show}
  <//><//>`;
}
