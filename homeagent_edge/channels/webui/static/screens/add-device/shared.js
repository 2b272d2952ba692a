// What the forms for devices that are described by hand have in common.
import {
  api,
  Button,
  back,
  confirm,
  Field,
  Form,
  go,
  html,
  Loaded,
  Notice,
  Page,
  replace,
  state,
  t,
  toast,
  useId,
  useLoad,
  useState,
} from "../../kit/index.js";
import { Amount, including, refuseTwin } from "../shared/fields.js";

export const DEGREES = ["°C", "°F"].map((unit) => [unit, unit]);

export const devicesPath = (driver, id) =>
  `/drivers/${driver}/devices${id ? `/${encodeURIComponent(id)}` : ""}`;

/** Makers of fields, each for one key of `value`. A blank one is left out, so that the hub's default holds. */
export function fieldsOf(value, onValue) {
  const set = (key) => (now) => onValue({ ...value, [key]: now === "" ? undefined : now });
  const literal = { autocapitalize: "off", autocomplete: "off", spellcheck: false };
  return {
    text: (key, label, more) =>
      html`<${Field} key=${key} data-key=${key} label=${label} value=${value[key] ?? ""} onValue=${set(key)}
        ...${literal} ...${more} />`,
    amount: (key, label, more) =>
      html`<${Amount} key=${key} data-key=${key} label=${label} value=${value[key]} onValue=${set(key)}
        ...${more} />`,
    menu: (
      key,
      label,
      options,
      more,
    ) => html`<${Field} key=${key} data-key=${key} label=${label} options=${including(options, value[key])}
      value=${value[key] ?? options[0][0]} onValue=${set(key)} ...${more} />`,
    flag: (key, label, more) =>
      html`<${Field} key=${key} data-key=${key} type="checkbox" label=${label} checked=${Boolean(value[key])}
        onValue=${set(key)} ...${more} />`,
  };
}

/** A field that the browser refuses must be seen, or saving would seem to do nothing. */
export const More = ({ title = t("More settings"), open, children }) =>
  html`<details class="add-more" open=${open || undefined}
    onInvalidCapture=${({ currentTarget }) => (currentTarget.open = true)}>
    <summary>${title}</summary>
    <div class="form">${children}</div>
  </details>`;

export function Room(props) {
  const id = useId();
  const { data } = useLoad("/areas");
  return html`
    <${Field} label=${t("Room")} list=${id} maxlength="100" autocomplete="off" ...${props} />
    <datalist id=${id}>${data?.areas.map(({ name }) => html`<option value=${name} />`)}</datalist>
  `;
}

/** `ids` are the entries that would go with it. */
export async function confirmRemoval(name, ids, note = "") {
  const answers = await Promise.all(
    ids.map((id) => api("GET", `/devices/${encodeURIComponent(id)}/dependents`)),
  );
  const labels = [
    ...new Set(answers.flatMap(({ dependents }) => dependents.map(({ label }) => label))),
  ];
  const effect = labels.length
    ? t("These use it, and will stop working: {list}.", { list: labels.join("; ") })
    : t("No rule, scene or timer uses it.");
  return confirm({
    title: t("Remove {name}?", { name }),
    text: `${effect} ${note}`.trim(),
    action: t("Remove"),
    danger: true,
  });
}

const entriesOf = (id) =>
  [...state.devices.keys()].filter((one) => one === id || one.startsWith(`${id}:`));

/** Whether it drives something that the hub cannot tell from a door. An opener is guarded anyway. */
const mayOpen = ({ type, properties = {}, entities = [] }) =>
  type === "relay" ||
  Object.values(properties).some((one) => one.command) ||
  entities.some((one) => one.command_topic);

/** `Wiring` gets `config`, `onConfig` and `id`, and draws what is the driver's own. `explain` rewords a refusal. */
export function DeviceForm({ driver, id, start, Wiring, explain }) {
  const [config, setConfig] = useState(start);
  const save = async () => {
    refuseTwin(config.name, config.area, id ? entriesOf(id) : []);
    const described = { ...config, area: config.area?.trim() || null };
    const saved = await api(id ? "PUT" : "POST", devicesPath(driver, id), described).catch(
      (error) => {
        throw explain ? new Error(explain(error.message, config)) : error;
      },
    );
    const show = { label: t("Show"), run: () => go("home", saved.id) };
    toast(id ? t("{name} is saved.", config) : t("{name} is added.", config), show);
    (id ? back : replace)("add-device");
  };
  const remove = async () => {
    if (!(await confirmRemoval(start.name, entriesOf(id)))) return;
    await api("DELETE", devicesPath(driver, id));
    toast(t("{name} is removed.", start));
    back("add-device");
  };
  const guarded = state.devices?.get(id)?.guarded;
  return html`
    <${Form} submit=${save} label=${id ? t("Save") : t("Add the device")}>
      <div class="pair">
        <${Field} label=${t("Name")} data-key="name" value=${config.name ?? ""}
          onValue=${(name) => setConfig({ ...config, name })} maxlength="100" required />
        <${Room} value=${config.area ?? ""} onValue=${(area) => setConfig({ ...config, area })} />
      </div>
      <${Wiring} config=${config} onConfig=${setConfig} id=${id} />
      ${
        guarded
          ? html`<p class="note">
            ${t("This device is guarded: opening it needs a person's approval.")}</p>`
          : mayOpen(config) &&
            fieldsOf(config, setConfig).flag("guarded", t("It opens a door or a gate"), {
              hint: t("Then rules and the assistant need a person's approval to work it."),
            })
      }
    <//>
    ${id && html`<${Button} kind="danger" onClick=${remove}>${t("Remove this device")}<//>`}
  `;
}

export function ChangeDevice({ driver, id, ...own }) {
  // The name and room may have been changed on Home since it was described.
  const entry = useLoad(async () => {
    const [kept, { name, area }] = await Promise.all([
      api("GET", devicesPath(driver, id)),
      api("GET", `/devices/${encodeURIComponent(id)}`),
    ]);
    return { ...kept, config: { ...kept.config, name, area } };
  }, ["device_available"]);
  const draw = ({ config, problem }) => html`
    ${problem && html`<${Notice}>${t("It is not working: {problem}", { problem })}<//>`}
    <${DeviceForm} driver=${driver} id=${id} start=${config} ...${own} />
  `;
  return html`<${Page} title=${entry.data?.config.name ?? t("Device")} parent=${["add-device"]}>
    <${Loaded} from=${entry}>${draw}<//>
  <//>`;
}
