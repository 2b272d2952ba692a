import { Badge } from "../../components/tile.js";
import { Button, Card, html, Loaded, Page, t, useStore } from "../../kit/index.js";
import { readings } from "../../lib/words.js";
import { Happenings, useHappenings } from "./happenings.js";

function Sensor({ id, names }) {
  const device = useStore((state) => state.devices?.get(id));
  return (
    device &&
    html`<${Card}>
      <div class="simulated"><${Badge} device=${device} />
        <p><strong>${device.name}</strong>${readings(device).join(" · ")}</p></div>
      <${Happenings} id=${id} names=${names} />
    <//>`
  );
}

export default function Simulate() {
  const layout = useStore((state) => state.layout) ?? [];
  const sensors = ({ happenings }) =>
    layout
      .filter(({ id }) => happenings[id])
      .map(({ id }) => html`<${Sensor} key=${id} id=${id} names=${happenings[id]} />`);
  return html`<${Page} title=${t("Try things out")} parent=${["more"]}
    actions=${html`<${Button} kind="plain" to=${["rules", "new"]}>${t("New rule")}<//>`}>
    <p class="note">${t("Do what someone in the home would do, and see your rules run.")}</p>
    <${Loaded} from=${useHappenings()}>${sensors}<//>
  <//>`;
}
