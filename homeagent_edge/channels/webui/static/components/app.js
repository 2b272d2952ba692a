import {
  Button,
  Empty,
  Gate,
  html,
  Lazy,
  may,
  Page,
  Question,
  replace,
  Toast,
  t,
  useLayoutEffect,
  useStore,
} from "../kit/index.js";
import { resume } from "../lib/live.js";
import { chosen } from "../lib/looks.js";
import { screens } from "../lib/screens.js";
import { Approvals } from "./approvals.js";
import { Chat } from "./chat.js";
import { Home } from "./home.js";
import { Menu, More } from "./menu.js";
import { Ringing } from "./ringing.js";
import { SignIn } from "./sign-in.js";

function Screen({ name, path }) {
  const screen = screens().find((known) => known.name === name);
  if (name === "more") return html`<${More} />`;
  if (screen) return html`<${Lazy} file=${screen.file} path=${path} />`;
  const home = html`<${Button} kind="primary" to=${["home"]}>${t("Go home")}<//>`;
  return html`<${Page} title=${t("Not here")}>
    <${Empty} icon="search" title=${t("There is no such screen for you")} action=${home}>
      ${t("The address may be mistyped, or the screen may be for the hub's owner.")}
    <//>
  <//>`;
}

function Shell({ route: { name, path }, trouble }) {
  const overlays = useStore((state) => state.ui.overlays.length > 0);
  const units = useStore((state) => state.me?.units);
  const asleep = useStore((state) => state.asleep);
  useLayoutEffect(() => {
    const title = screens().find((screen) => screen.name === name)?.title;
    document.title = title && name !== "home" ? `${title} · HomeAgent` : "HomeAgent";
  }, [name]);
  // Home and Chat stay drawn, so that each keeps its place and what was typed.
  return html`<div class="shell ${trouble || asleep ? "stale" : ""}" data-screen=${name}>
    <${Menu} current=${name} />
    <main>
      ${
        trouble &&
        html`<p class="trouble" role="alert">
          <strong>${t("Reconnecting…")}</strong> ${trouble} ${t("What you see may be out of date.")}
        </p>`
      }
      <div class="panes">
        <${Home} key=${units} path=${name === "home" ? path : []} />
        <${Chat} />
        ${
          name !== "home" &&
          name !== "chat" &&
          html`<div class="screen" key=${name}><${Screen} name=${name} path=${path} /></div>`
        }
      </div>
      <${Ringing} />
      <${Approvals} />
    </main>
    ${overlays && html`<${Lazy} file="plugins/overlays" quiet />`}
  </div>`;
}

function Waiting({ trouble }) {
  return html`<${Gate} title=${trouble ? t("Waiting for the hub") : t("Opening your home…")}>
    ${
      trouble &&
      html`<p role="alert">${trouble}</p>
        <button onClick=${() => resume()}>${t("Try again now")}</button>`
    }
  <//>`;
}

function Front() {
  const me = useStore((state) => state.me);
  const setup = useStore((state) => state.setup);
  const demo = useStore((state) => state.status.demo);
  const route = useStore((state) => state.route);
  const trouble = useStore((state) => state.trouble);
  // The status says whether this is the demo, which asks for no password.
  const unclaimed = me
    ? me.role === "owner" && !me.has_password && demo === false
    : setup !== "claimed";
  useLayoutEffect(() => {
    if (unclaimed && route.name !== "first-run") replace("first-run");
  }, [unclaimed, route]);
  useLayoutEffect(() => {
    const unfinished = may("owner") && chosen("first-run");
    if (unfinished && route.name === "home") replace("first-run", unfinished);
  }, [me?.id]);
  if (unclaimed || (route.name === "first-run" && may("owner"))) {
    return html`<${Lazy} file="first-run/index" setup=${setup} path=${route.path} />`;
  }
  if (me === null) return html`<${SignIn} />`;
  if (me === undefined || demo === undefined) return html`<${Waiting} trouble=${trouble} />`;
  return html`<${Shell} key="${me.id} ${me.role}" route=${route} trouble=${trouble} />`;
}

export function App() {
  const language = useStore((state) => state.language);
  const question = useStore((state) => state.question);
  return html`
    <${Front} key=${language?.id ?? "en"} />
    ${question && html`<${Question} key=${question.title} ...${question} />`}
    <${Toast} />
  `;
}
