import {
  Button,
  capital,
  clock,
  Empty,
  elsewhere,
  Failure,
  html,
  Icon,
  Lazy,
  Loading,
  may,
  Page,
  Search,
  t,
  useEffect,
  useLoad,
  useMemo,
  useNow,
  useRef,
  useState,
  useStore,
} from "../kit/index.js";
import { personal } from "../lib/favourites.js";
import { startScene } from "../lib/home.js";
import { byRoom, glances } from "../lib/rooms.js";
import { useSearch } from "../lib/search.js";
import { Simulated } from "./menu.js";
import { Tile } from "./tile.js";
import { Unread } from "./unread.js";

const TILES_AT_ONCE = 40;
const CLOCK_MS = 10_000;

/** Calls `onNear` when scrolling brings it close. */
function Frontier({ onNear }) {
  const mark = useRef();
  useEffect(() => {
    const watch = (entries) => entries[0].isIntersecting && onNear();
    const observer = new IntersectionObserver(watch, {
      root: mark.current.closest(".home"),
      rootMargin: "800px",
    });
    observer.observe(mark.current);
    return () => observer.disconnect();
  }, []);
  return html`<div ref=${mark} />`;
}

/** Only as many tiles are drawn as have been scrolled to, so a keystroke costs the same in any home. */
function Rooms({ found }) {
  const shown = useMemo(() => ({ limit: TILES_AT_ONCE }), [found.key]);
  const { limit } = shown;
  const [, redraw] = useState();
  // The same element as last time is not drawn again.
  const drawn = useRef(new Map()).current;
  const tile = (id) => drawn.get(id) ?? drawn.set(id, html`<${Tile} key=${id} id=${id} />`).get(id);
  const more = () => {
    shown.limit += TILES_AT_ONCE;
    redraw({});
  };
  return html`
    ${byRoom(found.entries.slice(0, limit)).map(
      ([room, ids]) => html`<section class="room" key=${room ?? ""}>
        <h2>${room ? capital(room) : t("No room yet")}</h2>
        <ul class="tiles">${ids.map(tile)}</ul>
      </section>`,
    )}
    ${
      limit < found.entries.length &&
      html`<${Frontier} key="${found.key} ${limit}"
        onNear=${more} />`
    }
  `;
}

/** Its devices are picked at the tap, so that no tile slides away from under a finger. */
function Glances({ chosen, onChoose }) {
  const devices = [...(useStore((state) => state.devices)?.values() ?? [])];
  return glances().map(({ icon, words, fits }) => {
    const ids = devices.filter(fits).map(({ id }) => id);
    const pressed = chosen?.icon === icon;
    return (
      (ids.length > 0 || pressed) &&
      html`<button key=${icon} aria-pressed=${pressed}
        onClick=${() => onChoose(pressed ? null : { icon, ids: new Set(ids) })}>
        <${Icon} name=${icon} />${words(ids.length)}
      </button>`
    );
  });
}

function Scenes() {
  const { data } = useLoad("/scenes", ["scenes_changed", "plugins_changed"]);
  return data?.scenes.map(
    ({ name }) =>
      html`<${Button} key=${name} icon="scene" onClick=${() => startScene(name)}>${name}<//>`,
  );
}

function Devices({ layout }) {
  const [query, setQuery] = useState("");
  const [glance, setGlance] = useState(null);
  const [unhidden, unhide] = useState(false);
  const chosen = useStore((state) => state.chosen);
  const own = useMemo(() => personal(layout, chosen), [layout, chosen]);
  const { entries: matches, waiting } = useSearch(own, query);
  // What is hidden is still found, and still counts among those to check.
  const looking = Boolean(query.trim() || glance);
  const found = useMemo(() => {
    const shown = ({ id, hidden }) =>
      glance ? glance.ids.has(id) : looking || unhidden || !hidden;
    return { entries: matches.filter(shown), key: `${glance?.icon} ${query}` };
  }, [matches, query, glance, unhidden]);
  const hidden = looking ? 0 : own.filter((entry) => entry.hidden).length;
  const all = html`<${Button} onClick=${() => {
    setQuery("");
    setGlance(null);
  }}>${t("Show everything")}<//>`;
  return html`<div class="devices">
    <${Search} label=${t("Find a device or room")} value=${query} onValue=${setQuery} />
    <div class="chips"><${Glances} chosen=${glance} onChoose=${setGlance} /><${Scenes} /></div>
    <${Rooms} found=${found} />
    ${
      hidden > 0 &&
      html`<${Button} kind="plain" aria-expanded=${unhidden} onClick=${() => unhide(!unhidden)}>
        ${unhidden ? t("Hide them again") : t("Show {n} hidden", { n: hidden })}<//>`
    }
    ${
      looking &&
      !waiting &&
      !found.entries.length &&
      html`<${Empty} icon="search" title=${t("Nothing matches")} action=${all}>
        ${t("Try part of a name, a room, or a kind such as light.")}
      <//>`
    }
  </div>`;
}

function Contents() {
  const layout = useStore((state) => state.layout);
  const error = useStore((state) => state.devicesError);
  if (error) return html`<${Failure} title=${t("The devices cannot be shown")} error=${error} />`;
  if (!layout) return html`<${Loading}>${t("Looking around the home…")}<//>`;
  if (layout.length) return html`<${Devices} layout=${layout} />`;
  const add =
    may("owner") &&
    html`<${Button} kind="primary" to=${["add-device"]}>${t("Add your first device")}<//>`;
  return html`<${Empty} icon="home" title=${t("No devices yet")} action=${add}>
    ${
      add
        ? t("Lights, plugs and sensors appear here, room by room.")
        : t("Ask the hub's owner to add some.")
    }
  <//>`;
}

function Notices() {
  const notices = useStore((state) => state.status.notices) ?? [];
  // An emergency has a card of its own, on every screen.
  const others = notices.filter(({ plugin, offer }) => !(plugin === "alerts" && offer));
  return others.length > 0 && html`<${Lazy} file="shared/notices" notices=${others} quiet />`;
}

function HomeTime() {
  useStore((state) => state.me);
  const time = clock(new Date(useNow(CLOCK_MS)));
  return (
    elsewhere() &&
    html`<p class="note">${t("It is {time} at home. All times here are the home's.", { time })}</p>`
  );
}

export function Home({ path: [id] }) {
  const widgets = useStore((state) => state.ui.widgets.length > 0);
  const actions = html`<${Simulated} />
    ${
      may("owner") &&
      html`<${Button} icon="plus" label=${t("New device")}
        to=${["add-device"]} />`
    }`;
  return html`<section class="home" aria-label=${t("Home")}>
    <${Page} title=${t("Home")} actions=${actions} wide>
      <${HomeTime} />
      <${Notices} />
      <${Unread} />
      ${widgets && html`<${Lazy} file="plugins/widgets" zone="home" quiet />`}
      <${Contents} />
    <//>
    ${id && html`<${Lazy} file="device/index" id=${id} quiet />`}
  </section>`;
}
