// EventSource hides heartbeats and statuses, so it cannot tell a dead link from a quiet home.
import { send, unreachable } from "./api.js";

const SILENCE_MS = 40_000;

/** Yields the server-sent events of each chunk, until the response ends or breaks. */
export async function* batchesOf(response, wait = (reading) => reading) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await wait(reader.read()).catch(() => ({ done: true }));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    yield lines
      .filter((line) => line.startsWith("data: "))
      .map((line) => JSON.parse(line.slice(6)));
  }
}

/** Yields each batch of the hub's events as it arrives, the first as soon as the stream is open. */
export async function* eventBatches(controller) {
  const unlessSilent = (promise) => {
    const timer = setTimeout(() => controller.abort(), SILENCE_MS);
    return promise.finally(() => clearTimeout(timer));
  };
  const response = await unlessSilent(send("/chat/events", { signal: controller.signal }));
  yield* batchesOf(response, unlessSilent);
  throw unreachable();
}
