// The sound of a timer or an emergency, made by the browser itself.

const PATTERNS = {
  timer: { pitches: [880, 1175, 880], everyMs: 2500, loudness: 0.25 },
  emergency: { pitches: [1400, 1000, 1400, 1000, 1400], everyMs: 1500, loudness: 0.5 },
};
const TONE_SECONDS = 0.2;

function tone(audio, pitch, at, loudness) {
  const wave = new OscillatorNode(audio, { frequency: pitch });
  const volume = new GainNode(audio, { gain: loudness });
  volume.gain.setTargetAtTime(0, at + TONE_SECONDS / 2, 0.02);
  wave.connect(volume).connect(audio.destination);
  wave.start(at);
  wave.stop(at + TONE_SECONDS);
}

/** Until the result is called. A browser keeps a page silent until it has been touched once. */
export function ring(kind) {
  const { pitches, everyMs, loudness } = PATTERNS[kind];
  let audio;
  const once = () => {
    if (navigator.userActivation?.hasBeenActive === false) return;
    audio ??= new AudioContext();
    audio.resume();
    if (audio.state === "running")
      for (const [place, pitch] of pitches.entries())
        tone(audio, pitch, audio.currentTime + place * TONE_SECONDS, loudness);
    if (!document.hidden) navigator.vibrate?.([200, 100, 200]);
  };
  once();
  if (audio) audio.onstatechange = () => audio.state === "running" && once();
  const timer = setInterval(once, everyMs);
  return () => {
    clearInterval(timer);
    audio?.close();
  };
}
