import {
  api,
  Button,
  Field,
  Form,
  html,
  List,
  Loaded,
  Row,
  t,
  useId,
  useLoad,
  useState,
} from "../../kit/index.js";
import { HOSTED, Trial, tryModel } from "../system/model-trial.js";

function ModelForm({ next }) {
  const id = useId();
  const [values, setValues] = useState({ name: "local", url: "", key: "", model: "" });
  const [tried, setTried] = useState({});
  const set = (field) => (value) => setValues({ ...values, [field]: value });
  const hosted = HOSTED[values.name];
  const address = values.url.trim();
  const url = hosted ?? (address.includes("://") ? address : `http://${address}`);
  const source = {
    url,
    key: values.key.trim(),
    model: values.model.trim(),
    free: values.name === "local",
  };
  const path = `/models/sources/${values.name}`;
  const test = async ({ currentTarget: { form } }) => {
    if (!form.reportValidity()) return;
    setTried({ of: values, result: await tryModel(path, source) });
  };
  const literal = { autocapitalize: "off", autocomplete: "off", spellcheck: false };
  return html`<${Form} submit=${() => api("PUT", path, source).then(next)}
    label=${t("Save and continue")}>
    <${Field} label=${t("Where it runs")} value=${values.name}
      onValue=${(name) => setValues({ name, url: "", key: "", model: "" })}
      options=${[
        ["local", t("A computer at home, such as Ollama")],
        ...Object.keys(HOSTED),
        ["other", t("Another service")],
      ]}
      hint=${
        values.name !== "local" &&
        t("What the hub cannot answer itself is sent there, with your devices' names and states.")
      } />
    ${
      !hosted &&
      html`<${Field} label=${t("Address")} value=${values.url} onValue=${set("url")} required
          inputmode="url"
        placeholder=${values.name === "local" ? "http://192.168.1.20:11434" : "https://"}
        ...${literal} />`
    }
    ${
      values.name !== "local" &&
      html`<${Field} label=${t("Key")} type="password" value=${values.key} onValue=${set("key")}
        required=${Boolean(hosted)} ...${literal} />`
    }
    <${Field} label=${t("Model")} value=${values.model} onValue=${set("model")} list=${id}
      required=${values.name !== "local"}
      placeholder=${
        values.name === "local"
          ? t("The first one that it has")
          : t("Its name, from the provider's list")
      }
      ...${literal} />
    <datalist id=${id}>${tried.result?.models?.map((model) => html`<option value=${model} />`)}
    </datalist>
    <${Button} onClick=${test}>${t("Test")}<//>
    ${tried.of === values && html`<${Trial} ...${tried.result} />`}
  <//>`;
}

export function Model({ next }) {
  const sources = useLoad("/models/sources");
  const row = ({ name, model, url }) =>
    html`<${Row} icon="done" title=${model || name} detail=${url} />`;
  const draw = (data) =>
    data.sources.length
      ? html`<${List}>${data.sources.map(row)}<//><${Button} kind="primary" onClick=${next}>
        ${t("Continue")}<//>`
      : html`<${ModelForm} next=${next} />`;
  return html`
    <p>${t(
      "Commands, questions, timers and rules all work without one. A model answers whatever else you ask.",
    )}</p>
    <${Loaded} from=${sources}>${draw}<//>
  `;
}
