import { unreachable } from "../lib/api.js";
import { t } from "../lib/text.js";
import { html, useErrorBoundary, useLayoutEffect, useState } from "../lib/ui.js";
import { Failure, Loading } from "./states.js";

const loaded = new Map();
const sheets = new Map();

/** Adds screens/FILE.css to the page, once. */
function loadStyle(file) {
  const add = (resolve, reject) => {
    const link = Object.assign(document.createElement("link"), {
      rel: "stylesheet",
      href: `/screens/${file}.css`,
    });
    document.head.append(Object.assign(link, { onload: resolve, onerror: reject }));
  };
  if (!sheets.has(file)) sheets.set(file, new Promise(add));
  return sheets.get(file);
}

async function load(file) {
  const [module] = await Promise.all([import(`../screens/${file}.js`), loadStyle(file)]);
  loaded.set(file, module.default);
}

function Part({ file, quiet, ...props }) {
  const [{ error }, setResult] = useState({});
  const [fault] = useErrorBoundary((thrown) => console.error(thrown));
  useLayoutEffect(() => {
    if (loaded.has(file)) return;
    load(file).then(
      () => setResult({}),
      (thrown) => {
        thrown instanceof SyntaxError && console.error(thrown);
        setResult({ error: unreachable() });
      },
    );
  }, []);
  const Loaded = loaded.get(file);
  if (Loaded && !fault) return html`<${Loaded} ...${props} />`;
  if (quiet) return null;
  if (!error && !fault) return html`<${Loading} />`;
  const shown = error ?? { message: t("Something went wrong on this screen.") };
  // A browser remembers a module that failed, so only a reload asks for it again.
  return html`<${Failure} error=${shown} retry=${() => location.reload()} />`;
}

/** The default export of screens/FILE.js, with screens/FILE.css, fetched when first drawn. */
export const Lazy = (props) => html`<${Part} key=${props.file} ...${props} />`;
