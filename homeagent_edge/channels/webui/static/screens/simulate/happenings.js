// In the demo, buttons that stand in for a person at a sensor.
import { api, Button, html, t, useLoad } from "../../kit/index.js";

export const useHappenings = () => useLoad("/demo/happenings", ["devices_changed"]);

export function Happenings({ id, names }) {
  const button = (happening) => html`<${Button} key=${happening}
    onClick=${() => api("POST", "/demo/happenings", { device: id, happening })}>${t(happening)}<//>`;
  return html`<div class="buttons" role="group" aria-label=${t("Simulate")}>${names.map(button)}</div>`;
}

export function DeviceHappenings({ id }) {
  const names = useHappenings().data?.happenings[id];
  return names && html`<${Happenings} id=${id} names=${names} />`;
}
