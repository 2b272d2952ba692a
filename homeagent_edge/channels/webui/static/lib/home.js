// Devices, commands and approvals. A tile shows only what its device has reported.
import { confirm } from "../kit/sheet.js";
import { api, readInOrder } from "./api.js";
import { holds, kindOf } from "./kinds.js";
import { labelled } from "./plain.js";
import { arrange } from "./rooms.js";
import { state, toast, update, updateIn } from "./store.js";
import { t } from "./text.js";
import { asked, outcome } from "./words.js";

const KEPT_ACTIONS = 300;

function showDevices({ devices, kinds, areas }) {
  update({
    devices: new Map(devices.map((device) => [device.id, device])),
    kinds: new Map(kinds.map((kind) => [kind.name, kind])),
    areas,
    layout: arrange(devices, kinds, areas),
    devicesError: null,
  });
  for (const id of Object.keys(state.commands)) settle(id);
}

export async function loadDevices() {
  try {
    await readInOrder("/devices", showDevices);
  } catch (error) {
    if (!error.status) throw error;
    update({ devices: new Map(), layout: [], devicesError: error });
  }
}

export const loadApprovals = () =>
  readInOrder("/approvals", ({ approvals }) => update({ approvals }));

export function onHomeEvent({ type, payload }) {
  const device = state.devices?.get(payload?.device);
  if (type === "action") {
    noteAction(payload.action);
    const { undoes } = payload.cause ?? {};
    const sent = ["confirmed", "unconfirmed"].includes(payload.action.status);
    if (undoes && sent) updateIn("undone", undoes, true);
  } else if (type === "device_state" && device) {
    replace({ ...device, state: { ...device.state, ...payload.changes } });
    settle(device.id);
  } else if (type === "device_available" && device) {
    replace({ ...device, available: payload.available });
  }
}

function replace(device) {
  update({ devices: new Map(state.devices).set(device.id, device) });
}

/** A doubtful command stops mattering once the device reports what was asked for. */
function settle(id) {
  const command = state.commands[id];
  const now = state.devices.get(id)?.state ?? {};
  const arrived = command && Object.entries(command.set).every(([key, to]) => now[key] === to);
  if (arrived && command.status !== "sending") updateIn("commands", id, undefined);
}

/** How far along an action is, since news of it can arrive out of order. */
function progress({ status, started }) {
  if (status === "unconfirmed") return started ? 1 : 2;
  return status === "confirmed" || status === "failed" ? 3 : 0;
}

/** The end of these may have been missed while the page was away. */
export function forgetCommandsUnderWay() {
  const settled = ([, command]) => command.status === "sending" || progress(command) > 1;
  update({ commands: Object.fromEntries(Object.entries(state.commands).filter(settled)) });
}

export function noteAction(action) {
  const known = state.actions[action.id];
  if (known && progress(known) > progress(action)) return;
  const newest = Object.entries(state.actions).slice(-KEPT_ACTIONS);
  update({ actions: { ...Object.fromEntries(newest), [action.id]: action } });
  const command = state.commands[action.device];
  if (command?.id === action.id) show(action);
  // Ids sort by time, so a later command that worked ends the doubt about an earlier one.
  else if (action.status === "confirmed" && action.id > command?.id) show(action);
}

function show(action) {
  updateIn("commands", action.device, action.status === "confirmed" ? undefined : action);
}

/** Whether this could let someone in, or start something that the household marked guarded. */
function needsConfirming(device, changes) {
  const shuts =
    changes.open === false || changes.position === 0 || holds(changes, kindOf(device).off ?? {});
  const safe = changes.locked || changes.stop || shuts || changes.on === false;
  return !safe && (device.guarded || changes.locked === false);
}

export async function command(device, changes) {
  const action = asked(changes, device.id);
  const title = `${device.name}: ${action.toLowerCase()}?`;
  const text = t("This one is guarded, so the hub checks that you mean it.");
  if (needsConfirming(device, changes) && !(await confirm({ title, text, action }))) return;
  await sendCommand(device, changes);
}

async function sendCommand(device, changes) {
  const sending = { device: device.id, set: changes, status: "sending" };
  show(sending);
  let action;
  try {
    action = await api("POST", `/devices/${encodeURIComponent(device.id)}/set`, changes);
    noteAction(action);
    action = state.actions[action.id];
  } catch (error) {
    action = {
      ...sending,
      status: error.status ? "failed" : "unconfirmed",
      detail: labelled(error.message),
    };
  }
  if (state.commands[device.id] === sending) show(action);
}

export async function decide(approval, approve) {
  try {
    await api("POST", `/approvals/${encodeURIComponent(approval.id)}`, { approve });
    await loadApprovals();
  } catch (error) {
    toast(error.message);
  }
}

/** A browser would take a name such as ".." for a step in the path. The hub ignores the space. */
export const scenePath = (name) => `/scenes/${encodeURIComponent(name.replace(/^\.+$/, "$& "))}`;

export async function startScene(name) {
  const { actions, problem } = await api("POST", `${scenePath(name)}/activate`);
  actions.forEach(noteAction);
  const open = actions.filter(({ status }) => status !== "confirmed");
  const doubts = [
    problem,
    ...open.map((action) => `${action.name}: ${outcome(action).text}`),
  ].filter(Boolean);
  toast(doubts.slice(0, 4).join(" · ") || t("{name} is set.", { name }));
}
