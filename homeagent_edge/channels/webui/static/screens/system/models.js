// Language models: where they are, in which order they are asked, and what they have used.
import {
  api,
  Button,
  Card,
  calendar,
  capital,
  confirm,
  Empty,
  Field,
  Form,
  html,
  List,
  Loaded,
  Notice,
  number,
  Page,
  plural,
  Row,
  Section,
  Sheet,
  t,
  toast,
  useLoad,
  useState,
} from "../../kit/index.js";
import { SomeSettings } from "../settings/form.js";
import { Fold, joined, Meter, path, Value } from "../shared/parts.js";
import { HOSTED, Trial, tryModel } from "./model-trial.js";

const DAYS_SHOWN = 14;

// Only a server in the house is taken to be free, since the cap does not stop one that is.
const AT_HOME =
  /^(https?:\/\/)?(localhost|[\w-]+\.local|(10|127|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+)([:/]|$)/;

const titleOf = (name) => (name === "environment" ? t("Set when the hub starts") : name);
const providerOf = (url) => Object.keys(HOSTED).find((name) => HOSTED[name] === url) ?? "";

function Source({ source, names, done, onClose }) {
  const [form, setForm] = useState({
    name: "",
    url: "",
    model: "",
    free: false,
    ...source,
    key: "",
  });
  const [trial, setTrial] = useState({});
  const change = (values) => {
    setForm((now) => ({ ...now, ...values }));
    setTrial(({ models }) => ({ models }));
  };
  const field = (name) => ({
    value: form[name],
    onValue: (value) => change({ [name]: value }),
    autocomplete: "off",
    autocapitalize: "off",
  });
  const provider = providerOf(form.url);
  const name = source.name ?? (form.name.trim() || provider || "My server");
  const own = path`/models/sources/${name}`;
  const body = () => ({
    url: form.url.trim(),
    model: form.model.trim(),
    key: form.key.trim() || (form.url === source.url ? undefined : ""),
    free: form.free,
    api: form.url === source.url ? source.api : undefined,
  });
  const test = async () => setTrial(await tryModel(own, source.fixed ? {} : body()));
  const save = async () => {
    if (!source.name && names.includes(name))
      throw new Error(t("There is a model of that name already. Choose another."));
    await api("PUT", own, body());
    done(t("Saved."));
  };
  const remove = async () => {
    const question = {
      title: t("Remove {name}?", { name }),
      text: t("Its key is deleted from the hub."),
      action: t("Remove"),
      danger: true,
    };
    if (await confirm(question))
      await api("DELETE", own).then(() => done(t("{name} is removed.", { name })));
  };
  const tester = html`<${Button} onClick=${test} disabled=${!form.url}>${t("Test it")}<//>
    ${"ok" in trial && html`<${Trial} ...${trial} />`}`;
  if (source.fixed) {
    return html`<${Sheet} title=${titleOf(name)} onClose=${onClose}>
      <p>${t("This one comes from HOMEAGENT_LLM_URL, so it cannot be changed here.")}</p>
      <${Value} of=${{ [t("Address")]: source.url, [t("Model")]: source.model_in_use }} />${tester}
    <//>`;
  }
  const keyKept = source.has_key && form.url === source.url;
  return html`<${Sheet} title=${source.name ?? t("Add a model")} onClose=${onClose}>
    <${Form} submit=${save}>
      <${Field} label=${t("Provider")} value=${provider}
        options=${[["", t("My own server, or another")], ...Object.keys(HOSTED)]}
        onValue=${(picked) => change({ url: HOSTED[picked] ?? "", free: false, key: "" })}
        hint=${
          provider &&
          t(
            "What the hub cannot answer itself is sent there, with your devices' names and what it recalls.",
          )
        } />
      ${
        !provider &&
        html`<${Field} label=${t("Address")} ...${field("url")} inputmode="url" required
          placeholder="http://192.168.1.20:11434/v1"
          onValue=${(url) => change({ url, free: AT_HOME.test(url) })} />`
      }
      <${Field} label=${t("Key")} ...${field("key")} type="password" autocomplete="new-password"
        required=${Boolean(provider) && !keyKept}
        placeholder=${
          keyKept ? t("Saved, and kept hidden") : provider ? "" : t("If it needs one")
        } />
      <${Field} label=${t("Model")} ...${field("model")} list="model-names"
        required=${Boolean(provider)}
        hint=${
          provider
            ? t("Test it to get a list to choose from.")
            : t("Leave it empty for the server's first.")
        } />
      <datalist id="model-names">${trial.models?.map((model) => html`<option value=${model} />`)}
      </datalist>
      ${
        !source.name &&
        html`<${Field} label=${t("Call it")} ...${field("name")} maxlength="40"
          placeholder=${name} />`
      }
      <${Field} type="checkbox" label=${t("It costs nothing")} checked=${form.free}
        onValue=${(free) => change({ free })} hint=${t("The daily cap then leaves it alone.")} />
      ${tester}
    <//>
    ${source.name && html`<${Button} kind="danger" onClick=${remove}>${t("Remove this model")}<//>`}
  <//>`;
}

const spent = ({ prompt_tokens: sent, completion_tokens: received }) => sent + received;

function Spend({ usage: { daily_tokens: cap, tokens_today: today, days } }) {
  const recent = days.slice(0, DAYS_SHOWN);
  const total = (day) => Object.values(day.sources).reduce((sum, used) => sum + spent(used), 0);
  const most = Math.max(...recent.map(total));
  const line = ([name, used]) =>
    `${titleOf(name)}: ${plural(used.requests, "{n} request", "{n} requests")}`;
  const row = (day) => html`<li class="stack">
    <p class="spread">
      ${calendar(day.date, { weekday: "short", day: "numeric", month: "short" })}<span>
        ${number(total(day))}</span></p>
    <${Meter} label=${day.date} value=${total(day)} max=${most || 1} />
    <p class="note">${joined(...Object.entries(day.sources).map(line))}</p>
  </li>`;
  return html`<${Section} title=${t("Spend")}
    note=${t("Providers charge by the token, which is about three quarters of a word.")}>
    <${Card}>
      <div class="stack">
        <p><strong class="spend-today">${number(today)}
        </strong> ${
          cap ? t("of {cap} paid tokens today", { cap: number(cap) }) : t("paid tokens today")
        }</p>
        ${
          cap > 0 &&
          html`<${Meter} label=${t("Today's share of the cap")} value=${today}
            max=${cap} />`
        }
      </div>
      ${
        cap > 0 &&
        today >= cap &&
        html`<${Notice}>
          ${t(
            "The cap is reached. Raise it, or wait until midnight. Everyday commands still work.",
          )}<//>`
      }
      <${SomeSettings} keys=${["plugin.models.daily_tokens"]} />
    <//>
    ${
      recent.length > 0 &&
      html`<${Fold} title=${t("Tokens by day, paid and free")}><ul
        class="spend-days">${recent.map(row)}</ul><//>`
    }
  <//>`;
}

export function Models() {
  const changes = ["agent_output", "notices_changed", "settings_changed", "plugins_changed"];
  const from = useLoad("/models/sources", changes);
  const usage = useLoad("/models/usage", changes);
  const [source, edit] = useState(null);
  const names = from.data?.sources.map(({ name }) => name) ?? [];
  const close = () => {
    edit(null);
    from.reload();
    return usage.reload();
  };
  const action = html`<${Button} kind="primary" icon="plus" onClick=${() => edit({})}>
    ${t("Add a model")}<//>`;
  const row = (one, _at, all) => {
    const order = all.filter(({ fixed }) => !fixed).map(({ name }) => name);
    const place = order.indexOf(one.name);
    const raise = () =>
      api("PUT", "/models/order", {
        order: [
          ...order.slice(0, place - 1),
          one.name,
          order[place - 1],
          ...order.slice(place + 1),
        ],
      }).then(from.reload);
    const detail = one.problem
      ? capital(one.problem)
      : joined(one.model_in_use ?? one.url, one.free && t("Free"));
    const up =
      place > 0
        ? html`<${Button} icon="up" label=${t("Ask {name} sooner", one)} onClick=${raise} />`
        : undefined;
    return html`<${Row} key=${one.name} icon=${one.problem ? "unconfirmed" : "scene"}
      tone=${one.problem && "failed"} title=${titleOf(one.name)}
      detail=${detail} onClick=${() => edit(one)} children=${up} />`;
  };
  const show = ({ sources }) => html`
    ${
      sources.length
        ? html`<${Section}
          note=${sources.length > 1 && t("They are asked in this order, until one answers.")}>
            <${List}>${sources.map(row)}<//><//>${action}`
        : html`<${Empty} icon="scene" title=${t("No language model")} action=${action}>
          ${t(
            "The hub understands everyday commands by itself. Add a model for open questions and unusual wording.",
          )}
        <//>`
    }
    ${
      usage.data &&
      (sources.length > 0 || usage.data.days.length > 0) &&
      html`<${Spend}
        usage=${usage.data} />`
    }`;
  return html`<${Page} title=${t("Language models")} parent=${["system"]}>
    <${Loaded} from=${from}>${show}<//>
    ${
      source &&
      html`<${Source} source=${source} names=${names} done=${(text) => {
        close();
        toast(text);
      }} onClose=${close} />`
    }
  <//>`;
}
