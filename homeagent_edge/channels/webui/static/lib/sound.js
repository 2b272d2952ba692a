// The browser's microphone and speaker.
import { send } from "./api.js";

const RATE = 16_000;
const SPEECH_MS = 60_000;

function wav(samples) {
  const pcm = Int16Array.from(samples, (sample) => Math.max(-1, Math.min(1, sample)) * 32767);
  const words = (...values) => new Uint32Array(values);
  const format = [
    words(16),
    new Uint16Array([1, 1]),
    words(RATE, RATE * 2),
    new Uint16Array([2, 16]),
  ];
  const parts = [
    "RIFF",
    words(36 + pcm.byteLength),
    "WAVEfmt ",
    ...format,
    "data",
    words(pcm.byteLength),
    pcm,
  ];
  return new Blob(parts, { type: "audio/wav" });
}

/** Starts recording. `finish()` gives a WAV file; either it or `discard()` frees the microphone. */
export async function record() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
  const recorder = new MediaRecorder(stream);
  const recorded = new Promise(
    (resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)),
  );
  recorder.start();
  const discard = () => {
    if (recorder.state !== "inactive") recorder.stop();
    for (const track of stream.getTracks()) track.stop();
  };
  const finish = async () => {
    discard();
    const packed = await (await recorded).arrayBuffer();
    // A recording of next to nothing cannot be decoded, and is silence.
    const sound = await new OfflineAudioContext(1, 1, RATE)
      .decodeAudioData(packed)
      .catch(() => null);
    return wav(sound?.getChannelData(0) ?? new Float32Array(RATE / 10));
  };
  return { finish, discard };
}

/** @type {AudioContext} */
let speaker;

/** Must be called from a tap: a phone plays nothing that no tap has asked for. */
export function wakeSpeaker() {
  speaker ??= new AudioContext();
  speaker.resume();
}

async function voiced(text, signal) {
  const response = await send("/voice/speak", {
    method: "POST",
    body: JSON.stringify({ text }),
    signal,
  });
  return speaker.decodeAudioData(await response.arrayBuffer());
}

function play(buffer, signal) {
  const source = new AudioBufferSourceNode(speaker, { buffer });
  source.connect(speaker.destination);
  source.start();
  return new Promise((resolve) => {
    source.onended = resolve;
    signal.onabort = () => {
      source.stop();
      resolve(null);
    };
  });
}

/** Each sentence is fetched while the one before it plays. Aborting `controller` ends it quietly. */
export async function speak(sentences, controller) {
  const { signal } = controller;
  let playing = Promise.resolve();
  try {
    for (const sentence of sentences) {
      const timer = setTimeout(() => controller.abort(), SPEECH_MS);
      const buffer = await voiced(sentence, signal).finally(() => clearTimeout(timer));
      await playing;
      if (signal.aborted) return;
      playing = play(buffer, signal);
    }
    await playing;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
