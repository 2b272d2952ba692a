import {
  api,
  Button,
  Field,
  Form,
  Gate,
  html,
  List,
  Loading,
  Notice,
  plural,
  Row,
  replace,
  t,
  useLayoutEffect,
  useState,
  useStore,
} from "../../kit/index.js";
import { resume, signIn } from "../../lib/live.js";
import { choose } from "../../lib/looks.js";
import { BrokerForm, brokerTrouble, usePolled } from "../add-device/broker.js";
import { HomeAssistantForm, useHomeAssistant } from "../add-device/home-assistant.js";
import { RestoreLink } from "../backups/first-run.js";
import { Model } from "./model.js";
import { Place } from "./place.js";

const STEPS = ["owner", "place", "devices", "model", "done"];
const MAX_NAMED = 4;

function Owner({ me, setup }) {
  const [shown, show] = useState(false);
  const barred = {
    closed: t(
      "For safety, a new hub can be claimed only in the first hour after it starts. Switch it off and on, then try again.",
    ),
    needs_link: t(
      "To show that this hub is yours, open the link that it printed when it started. To get a new link, run homeagent link on it.",
    ),
    owner_lost: t(
      "This hub has lost the record of its owner. To show that it is yours, set a setup code in homeagent.txt on its card and start it again, or run homeagent link on it. It will then offer its last good backup.",
    ),
  };
  if (!me && barred[setup]) {
    return html`
      <p>${barred[setup]}</p>
      <${Button} kind="primary" onClick=${() => void resume()}>${t("Try again")}<//>
    `;
  }
  const claim = async ({ name, password, code }) => {
    try {
      if (me) await api("PATCH", `/users/${encodeURIComponent(me.id)}`, { name, password });
      else await api("POST", "/setup", { name, password, code: code?.trim() });
    } catch (error) {
      if (!me) resume(); // someone else may have claimed it meanwhile
      throw error;
    }
    await signIn(name.trim(), password);
  };
  return html`
    <p>${t(
      "You will be its owner, and can add the rest of the household later. This account exists only on the hub.",
    )}</p>
    <${Form} submit=${claim} label=${t("Continue")}>
      ${
        !me &&
        setup === "needs_code" &&
        html`<${Field} label=${t("Setup code")} name="code" autocomplete="off" autocapitalize="off"
            required
          hint=${t("The code that was chosen when the hub was installed.")} />`
      }
      <${Field} label=${t("Your name")} name="name" autocomplete="username" maxlength="100"
        required />
      <${Field} label=${t("New password")} name="password" type=${shown ? "text" : "password"}
        autocomplete="new-password"
        autocapitalize="off" minlength="8" required hint=${t("At least 8 characters.")} />
      <${Field} type="checkbox" label=${t("Show the password")} checked=${shown} onValue=${show} />
    <//>
    <${RestoreLink} setup=${setup} signedIn=${Boolean(me)} />
  `;
}

function Found({ sources, offer, next }) {
  const devices = [...(useStore((state) => state.devices)?.values() ?? [])];
  const names = devices
    .slice(0, MAX_NAMED)
    .map(({ name }) => name)
    .join(", ");
  return html`
    <div role="status"><${List}>
      ${sources.map((title) => html`<${Row} key=${title} icon="done" title=${title} />`)}
      ${
        devices.length
          ? html`<${Row} icon="done"
            title=${plural(devices.length, "Found {n} device", "Found {n} devices")}
            detail=${devices.length > MAX_NAMED ? `${names}…` : names} />`
          : html`<${Row} icon="search" tone="pending" title=${t("No devices so far")}
            detail=${t(
              "They appear as they announce themselves. You can pair new ones in a moment.",
            )} />`
      }
    <//></div>
    ${offer}
    <${Button} kind="primary" onClick=${next}>${t("Continue")}<//>
  `;
}

function Devices({ next }) {
  const { data, reload } = usePolled("/status");
  const bridge = useHomeAssistant();
  const [bridging, setBridging] = useState(false);
  if (!data) return html`<${Loading} />`;
  if (bridging)
    return html`<p>${t("Home Assistant's devices, rooms and people appear here too. Nothing is changed there.")}</p>
      <${HomeAssistantForm} onDone=${async () => {
        await bridge.reload();
        setBridging(false);
      }} />
      <${Button} onClick=${() => setBridging(false)}>${t("Cancel")}<//>`;
  const bridged = bridge.data?.url && !bridge.data.problem;
  const offer =
    bridge.data &&
    !bridged &&
    html`<${List}><${Row} icon="home" title=${t("I have Home Assistant")}
      detail=${bridge.data.problem ?? t("Bring in all of its devices")}
      onClick=${() => setBridging(true)} /><//>`;
  const sources = [
    data.mqtt?.connected && t("Connected to the broker"),
    bridged && t("Connected to Home Assistant"),
  ].filter(Boolean);
  if (sources.length) return html`<${Found} ...${{ sources, offer, next }} />`;
  const trouble = brokerTrouble(data);
  return html`
    ${offer}
    <p>${t(
      "Zigbee and Wi-Fi devices reach the hub through an MQTT broker, such as Mosquitto. If yours are wired to the hub, skip this.",
    )}</p>
    ${
      data.mqtt?.configured &&
      html`<${Notice} tone=${trouble ? "waiting" : "pending"}>
        ${trouble ?? t("Connecting…")}<//>`
    }
    <${BrokerForm} label=${t("Find my devices")} onDone=${reload} />
  `;
}

function Done() {
  const some = useStore((state) => state.devices?.size > 0);
  const leave = (...route) => {
    choose("first-run", "");
    return replace(...route);
  };
  return html`
    <p>${t("Everything that you chose can be changed later, under More.")}</p>
    <${List}>
      <${Row} icon="add" title=${t("Add a device")}
        detail=${t("Pair by Zigbee, or wire one to the hub")}
        onClick=${() => leave("add-device")} />
      ${
        some &&
        html`<${Row} icon="rule" title=${t("Make a rule")}
          detail=${t("Say what should happen, and when")} onClick=${() => leave("rules", "new")} />`
      }
      <${Row} icon="person" title=${t("Add your household")}
        detail=${t("Give each person a login of their own")}
        onClick=${() => leave("system", "people")} />
      <${Row} icon="download" title=${t("Install as an app")}
        detail=${t("Keep your home on this phone's home screen")}
        onClick=${() => leave("account")} />
    <//>
    <${Button} kind="primary" onClick=${() => leave("home")}>${t("Go to my home")}<//>
  `;
}

export default function FirstRun({ setup, path: [asked] }) {
  const me = useStore((state) => state.me);
  const demo = useStore((state) => state.status.demo);
  const trouble = useStore((state) => state.trouble);
  const index = me?.has_password || demo ? Math.max(1, STEPS.indexOf(asked)) : 0;
  const step = STEPS[index];
  // Kept in this browser, so that closing the page does not lose the steps that remain.
  useLayoutEffect(() => void (index && choose("first-run", step === "done" ? "" : step)), [step]);
  const move = (by) => replace("first-run", STEPS[index + by]);
  const [title, Step] = {
    owner: [t("Make this hub yours"), Owner],
    place: [t("Where is home?"), Place],
    devices: [t("Find your devices"), Devices],
    model: [t("Add a language model?"), Model],
    done: [t("Your hub is ready"), Done],
  }[step];
  return html`<${Gate} title=${title}>
    <div class="first-steps" role="img"
      aria-label=${t("Step {n} of {all}", { n: index + 1, all: STEPS.length })}>
      ${STEPS.map((_, own) => html`<i class=${own <= index ? "reached" : ""} />`)}
    </div>
    ${trouble && html`<${Notice} tone="failed">${trouble}<//>`}
    <${Step} me=${me} setup=${setup} next=${() => move(1)} />
    ${
      ["devices", "model"].includes(step) &&
      html`<div class="first-foot">
        <${Button} kind="plain" onClick=${() => move(-1)}>${t("Back")}<//>
        <${Button} kind="plain" onClick=${() => move(1)}>${t("Skip for now")}<//>
      </div>`
    }
  <//>`;
}
