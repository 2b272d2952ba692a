import { plainly } from "./plain.js";
import { signedOut, state } from "./store.js";
import { t } from "./text.js";

const ANSWER_MS = 20_000;

/** `status` is 0 where no answer came, so what became of the request is not known. */
class HubError extends Error {
  constructor(status, text) {
    super(plainly(text));
    this.status = status;
  }
}

export const unreachable = () =>
  new HubError(0, t("Cannot reach the hub. Check that it is on, and that you are on its network."));

export async function send(path, options) {
  let response;
  try {
    response = await fetch(`/api/v1${path}`, options);
  } catch {
    throw unreachable();
  }
  if (response.ok) return response;
  // A hub that is starting or stopping is an outage, not a fault of what was asked for.
  if (response.status === 503 && response.headers.has("Retry-After")) throw unreachable();
  if (response.status === 401 && state.me) signedOut();
  const { error } = await response.json().catch(() => ({}));
  throw new HubError(
    response.status,
    error ?? t("The hub answered with error {status}.", response),
  );
}

/** `body` is sent as JSON, unless it is a file. */
export async function api(method, path, body, milliseconds = ANSWER_MS) {
  const file = body instanceof Blob;
  const response = await send(path, {
    method,
    headers: body && {
      "Content-Type": file ? body.type || "application/octet-stream" : "application/json",
    },
    body: file ? body : body && JSON.stringify(body),
    signal: AbortSignal.timeout(milliseconds),
  });
  return response.json().catch(() => Promise.reject(unreachable()));
}

let readings = 0;
const lastShown = new Map();

/** Reads a path and calls `show` with the answer, unless a later reading of it came back first. */
export async function readInOrder(path, show) {
  const reading = ++readings;
  const isOvertaken = () => reading < lastShown.get(path);
  const answer = await api("GET", path).catch((error) => isOvertaken() || Promise.reject(error));
  if (isOvertaken()) return;
  lastShown.set(path, reading);
  show(answer);
}
