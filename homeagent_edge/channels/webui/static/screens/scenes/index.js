import {
  api,
  Button,
  back,
  confirm,
  Empty,
  Field,
  Form,
  html,
  keepDraft,
  List,
  Loaded,
  Loading,
  may,
  Notice,
  Page,
  Row,
  Segments,
  t,
  toast,
  useDraft,
  useLoad,
  useState,
  useStore,
} from "../../kit/index.js";
import { scenePath, startScene } from "../../lib/home.js";
import { Change } from "../shared/change.js";
import { Parts } from "../shared/fields.js";

const BLANK = [{ device: "" }];
const alike = (a, b) => a.trim().localeCompare(b, undefined, { sensitivity: "base" }) === 0;

const Commands = ({ commands, onItems }) =>
  html`<${Parts} title=${t("Devices")} add=${t("Add a device")} Part=${Change}
    blank=${{ device: "" }} least=${1}
    items=${commands} onItems=${onItems} />`;

async function save(scene, name) {
  await api(name ? "PATCH" : "POST", name ? scenePath(name) : "/scenes", scene);
  toast(t("The scene is saved."));
  back("scenes");
}

function NewScene({ scenes }) {
  const rooms = [...new Set(useStore((state) => state.layout).map(({ area }) => area))]
    .filter(Boolean)
    .sort();
  const [commands, setCommands] = useDraft("new scene", BLANK);
  const [sentence, setSentence] = useDraft("new scene sentence", "");
  const [way, setWay] = useState(commands !== BLANK ? "chosen" : sentence ? "sentence" : "now");
  const [remark, setRemark] = useState("");
  const read = async () => {
    const draft = await api("POST", "/scenes/draft", { sentence });
    if (!draft.commands.length)
      throw new Error(
        draft.say ||
          t("The hub could not make a scene of that. Name each device and how it should be."),
      );
    setCommands(draft.commands);
    setRemark(draft.say || t("This is what the hub understood. Check it, then save."));
    setWay("chosen");
  };
  const submit = async ({ name, area }) => {
    const taken = scenes.find((scene) => alike(name, scene.name));
    const question = taken && {
      title: t("Replace {name}?", taken),
      text: taken.sentence,
      action: t("Replace"),
      danger: true,
    };
    if (taken && !(await confirm(question))) return;
    await save({
      name,
      ...(way === "chosen" ? { commands } : area ? { area } : { everywhere: true }),
    });
    setCommands(BLANK);
    setSentence("");
  };
  return html`<${Form} submit=${way === "sentence" ? read : submit}
    label=${way === "sentence" ? t("Continue") : t("Save the scene")}>
    <${Field} label=${t("Name")} name="name" maxlength="100" required
      hint=${t("Say this name to start it.")} />
    <${Segments} label=${t("What it holds")} value=${way} onValue=${setWay}
      options=${[
        ["now", t("As it is now")],
        ["sentence", t("Describe it")],
        ["chosen", t("Pick devices")],
      ]} />
    ${
      way === "now" &&
      html`<${Field} label=${t("Where")} name="area"
          options=${[["", t("The whole home")], ...rooms]}
        hint=${t(
          "Set the lights, switches, blinds and fans as you like them, then save. Locks and heating are left out.",
        )} />`
    }
    ${
      way === "sentence" &&
      html`<${Field} type="textarea" label=${t("What should it do?")} value=${sentence}
          onValue=${setSentence} maxlength="1000" required
        hint=${t("Such as “dim the lamp to 20% and close the blinds”. Nothing is switched now.")} />`
    }
    ${
      way === "chosen" &&
      html`${remark && html`<${Notice} tone="done">${remark}<//>`}<${Commands} commands=${commands}
        onItems=${setCommands} />`
    }
  <//>`;
}

function ChangeScene({ scene }) {
  // Changes that were left unsaved come back, unless the scene itself has changed since.
  const key = `scene ${scene.name} ${JSON.stringify(scene.commands)}`;
  const [commands, setCommands] = useDraft(key, scene.commands);
  const [restored, setRestored] = useState(commands !== scene.commands);
  const [captures, setCaptures] = useState(0);
  const capture = async () => {
    setCommands((await api("GET", `${scenePath(scene.name)}/now`)).commands);
    setCaptures(captures + 1);
    toast(t("This is how they are now. Check it, then save."));
  };
  const remove = async () => {
    const text = t("Rules that start it will stop working.");
    if (
      !(await confirm({
        title: t("Delete {name}?", scene),
        text,
        action: t("Delete"),
        danger: true,
      }))
    )
      return;
    await api("DELETE", scenePath(scene.name));
    toast(t("The scene is deleted."));
    back("scenes");
  };
  const discard = () => {
    setCommands(scene.commands);
    setRestored(false);
    setCaptures(captures + 1);
  };
  const submit = async ({ name }) => {
    await save({ name, commands }, scene.name);
    keepDraft(key, undefined);
  };
  const action = html`<${Button} onClick=${discard}>${t("Discard")}<//>`;
  return html`
    ${restored && html`<${Notice} action=${action}>${t("These changes are not saved yet.")}<//>`}
    <${Form} submit=${submit} label=${t("Save the scene")}>
      <${Field} label=${t("Name")} name="name" defaultValue=${scene.name} maxlength="100" required />
      <${Button} icon="refresh" onClick=${capture}>${t("Take its devices as they are now")}<//>
      <${Commands} key=${captures} commands=${commands} onItems=${setCommands} />
    <//>
    <${Button} kind="danger" onClick=${remove}>${t("Delete this scene")}<//>
  `;
}

function AllScenes({ scenes }) {
  if (!scenes.length) {
    const action =
      may("member") &&
      html`<${Button} kind="primary" to=${["scenes", "new"]}>${t("Make a scene")}<//>`;
    return html`<${Empty} icon="scene" title=${t("No scenes yet")} action=${action}>
      ${
        may("member")
          ? t("A scene sets several devices with one tap.")
          : t("Ask someone in the household to make one.")
      }
    <//>`;
  }
  const row = (scene) => html`<${Row} key=${scene.name} icon="scene" title=${scene.name}
    detail=${scene.problem ?? scene.sentence} tone=${scene.problem ? "waiting" : undefined}
    to=${may("member") ? ["scenes", "edit", scene.name] : undefined}>
    <${Button} icon="play" label=${t("Start {name}", scene)}
      onClick=${() => startScene(scene.name)} />
  <//>`;
  return html`
    <${List} label=${t("Scenes")}>${scenes.map(row)}<//>
    ${
      may("member") &&
      html`<p class="note">
        ${t("You can also tell the hub: “save this as movie time”.")}</p>`
    }
  `;
}

export default function Scenes({ path }) {
  const [action, name] = may("member") ? path : [];
  const scenes = useLoad("/scenes", ["scenes_changed", "devices_changed"]);
  const ready = useStore((state) => Boolean(state.devices));
  const draw = (data) => {
    if (action && !ready) return html`<${Loading} />`;
    if (action === "new") return html`<${NewScene} scenes=${data.scenes} />`;
    if (!action) return html`<${AllScenes} scenes=${data.scenes} />`;
    const scene = data.scenes.find((one) => one.name === name);
    if (scene) return html`<${ChangeScene} key=${name} scene=${scene} />`;
    return html`<${Empty} icon="scene" title=${t("This scene is gone")}
      action=${html`<${Button} to=${["scenes"]}>${t("See all scenes")}<//>`} />`;
  };
  const add =
    !action &&
    may("member") &&
    scenes.data?.scenes.length > 0 &&
    html`<${Button} icon="plus" label=${t("New scene")} to=${["scenes", "new"]} />`;
  return html`<${Page} title=${action ? (name ?? t("New scene")) : t("Scenes")}
    parent=${[action ? "scenes" : "more"]} actions=${add}>
    <${Loaded} from=${scenes}>${draw}<//>
  <//>`;
}
