// What the hub declares about each kind of device.
import { state } from "./store.js";

export const kindOf = (device) => state.kinds?.get(device.kind) ?? {};

/** Whether `whole` has all of these values. None at all does not count. */
export const holds = (values, whole) =>
  Object.keys(values ?? {}).length > 0 &&
  Object.entries(values).every(([name, value]) => whole[name] === value);

export const isRunning = (device) =>
  Boolean(holds(kindOf(device).on, device.state) || device.state.on);

/** Its kind's verbs that have a button, and that it can be told. */
export const verbsOf = (device) =>
  (kindOf(device).verbs ?? []).filter(
    ({ button, set }) =>
      button &&
      Object.entries(set).every(([name, value]) => {
        const { settable, choices } = device.properties[name] ?? {};
        return settable && (!choices || choices.includes(value));
      }),
  );
