"""Whisper's encoder, on a summary of its 30 s window.

A command fills little of the window, and the rest is padding. Cutting the padding off makes the
model mishear and repeat itself. So a few places stand for all of it, and attention weighs them up.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .onnx_sessions import session

Floats = NDArray[np.float32]
Places = NDArray[np.int64]

RATE, WINDOW, HOP, BANDS = 16000, 400, 160, 80
PLACES, PLACE = 1500, 2 * HOP
"""The window has so many places, of so many samples each."""
SINKS = 24
FAR = np.arange(PLACES - 10, 0, -75)


class Summary(NamedTuple):
    near: int
    """How many places of padding after the speech are kept whole."""
    far_count: int
    """How many each of `FAR` stands for. At the true 75, the encoder may lose the speech."""
    sink_count: int


SHORT, LONG, WHOLE = Summary(15, 40, 3), Summary(100, 10, 1), Summary(PLACES, 1, 1)


def _mel_filters() -> Floats:
    """Slaney's scale, which Whisper was trained with: linear below 1 kHz, logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))[:, None]
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    triangles = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    return np.asarray(np.maximum(triangles, 0) * 2 / (high - low), np.float32)


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._session, self._filters = session(folder / "encoder.onnx"), _mel_filters()

    def encode(self, samples: Floats, summary: Summary, sinks: Places) -> dict[str, Floats]:
        """The decoder's inputs."""
        columns = len(samples) // PLACE + 4
        padded = np.pad(samples, (WINDOW // 2, columns * PLACE - len(samples) + WINDOW // 2))
        slices = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP][: 2 * columns]
        power = np.abs(np.fft.rfft(slices * np.hanning(WINDOW + 1)[:-1])) ** 2
        mel = np.log10(np.maximum(self._filters @ power.T, 1e-10), dtype=np.float32)
        counts = np.zeros(PLACES, np.float32)
        counts[FAR], counts[sinks] = summary.far_count, summary.sink_count
        counts[: columns + summary.near] = 1
        places = np.flatnonzero(counts)
        inputs = {
            "mel": (np.maximum(mel, mel.max() - 8)[None] + 4) / 4,
            "columns": np.minimum(places, columns - 2),  # the last one sees the convolution's edge
            "places": places,
            "counts": np.log(counts[places]),
        }
        names = [output.name for output in self._session.get_outputs()]
        heard = dict(zip(names, self._session.run(None, inputs), strict=True))
        return heard | {"counts": inputs["counts"]}

    def find_sinks(self) -> Places:
        """The places of padding that attention rests on, which are much the same for any sound.

        Without them the model takes places of speech for that, and does not hear those.
        """
        swell = np.sin(np.arange(24000) / 1200) ** 2
        noise = np.random.default_rng(0).normal(0, 0.13, len(swell)) * swell
        heard = self.encode(noise.astype(np.float32), WHOLE, FAR)
        values = np.hstack(list(heard["heard_v3"]))[(first := 200) :]
        strangeness = np.linalg.norm(values - np.median(values, 0), axis=1)
        return np.asarray(first + np.argsort(-strangeness)[:SINKS], np.int64)
