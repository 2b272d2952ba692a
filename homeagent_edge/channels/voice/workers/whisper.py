"""Speech to text: Whisper, as `convert` leaves it, on onnxruntime."""

import ctypes
import json
import math
import os
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from homeagent_edge.support.worker import serve

from ..messages import Transcribe, Transcript

Floats = NDArray[np.float32]

RATE, WINDOW, HOP, BANDS = 16000, 400, 160, 80
FULL_FRAMES = 3000
SHORT_FRAMES = 1000
MAX_HINT_TOKENS = 120
TOKENS_PER_SECOND = 10
MAX_FORKS, MAX_DOUBT = 3, 2.5


class Hypothesis(NamedTuple):
    cost: float
    """The negative logarithm of its probability."""
    said: list[int]
    new: list[int]
    """The tokens that are not in `past` yet."""
    past: list[Floats]
    doubt: float = 0
    """The cost of its last token."""


def _mel_filters() -> Floats:
    """Slaney's scale, which Whisper was trained with: linear below 1 kHz, logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))[:, None]
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    triangles = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    return np.asarray(np.maximum(triangles, 0) * 2 / (high - low), np.float32)


def _session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(os.cpu_count() or 1, 4)
    options.enable_cpu_mem_arena = False  # an arena would keep the peak of the longest sentence
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.x64quantprecision", "1")  # int8 overflows on AVX2
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


class Whisper:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._encoder = _session(folder / "encoder.onnx")
        self._decoder = _session(folder / "decoder.onnx")
        self._tokens = np.load(folder / "tokens.npy", mmap_mode="r")
        self._positions = np.load(folder / "positions.npy")
        self._filters = _mel_filters()
        self._end = self._special("endoftext")
        config = json.loads((folder / "generation_config.json").read_bytes())
        self._never = [token for token in config["suppress_tokens"] if token < self._end]

    def _special(self, name: str) -> int:
        token: int | None = self._tokenizer.token_to_id(f"<|{name}|>")
        if token is None:
            raise ValueError(f"Whisper knows no language called {name}")
        return token

    def transcribe(self, request: Transcribe) -> Transcript:
        samples = np.frombuffer(request.pcm, "<i2").astype(np.float32)[: FULL_FRAMES * HOP]
        samples *= 0.5 / max(np.abs(samples).max(initial=0), 300)  # a far voice is a faint one
        names = ("startoftranscript", request.language, "transcribe", "notimestamps")
        prompt = [self._special(name) for name in names]
        if request.hint:
            hint = self._tokenizer.encode(f" {request.hint}", add_special_tokens=False).ids
            prompt = [self._special("startofprev"), *hint[:MAX_HINT_TOKENS], *prompt]
        if request.opening:
            prompt += self._tokenizer.encode(f" {request.opening}", add_special_tokens=False).ids
        most = 12 + TOKENS_PER_SECOND * len(samples) // RATE
        # A short window costs a fraction of the full one, but can make the model repeat itself.
        short = max(SHORT_FRAMES, (len(samples) // HOP + 400) // 2 * 2)
        for frames in sorted({min(short, FULL_FRAMES), FULL_FRAMES}):
            if result := self._decode(self._listen(samples, frames), prompt, most):
                return Transcript(f"{request.opening} {result.text}".strip(), result.confidence)
        return Transcript("", 0)

    def _listen(self, samples: Floats, frames: int) -> dict[str, Floats]:
        padded = np.pad(samples, (WINDOW // 2, frames * HOP - len(samples) + WINDOW // 2))
        sounding = min(len(samples) // HOP + 3, frames)
        slices = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP][:sounding]
        power = np.abs(np.fft.rfft(slices * np.hanning(WINDOW + 1)[:-1])) ** 2
        mel = np.full((BANDS, frames), -10, np.float32)
        mel[:, :sounding] = np.log10(np.maximum(self._filters @ power.T, 1e-10))
        mel = (np.maximum(mel, mel.max() - 8) + 4) / 4
        names = [output.name for output in self._encoder.get_outputs()]
        return dict(zip(names, self._encoder.run(None, {"mel": mel[None]}), strict=True))

    def _decode(self, heard: dict[str, Floats], prompt: list[int], most: int) -> Transcript | None:
        """The likeliest sentence of a few. None if the model runs on, or repeats itself."""
        empty = [v[:, :, :0] if "_k" in name else v[:, :0] for name, v in heard.items()]
        forks: list[Hypothesis] = []
        best = self._complete(heard, Hypothesis(0, [], prompt, empty), most, math.inf, forks)
        if best is None:
            return None
        for fork in forks:
            best = self._complete(heard, fork, most, best.cost, []) or best
        text = self._tokenizer.decode(best.said).strip()
        repeats = len(text) > 1.5 * len(zlib.compress(text.lower().encode()))
        return None if repeats else Transcript(text, math.exp(-best.cost / len(best.said)))

    def _complete(
        self,
        heard: dict[str, Floats],
        draft: Hypothesis,
        most: int,
        rival: float,
        forks: list[Hypothesis],
    ) -> Hypothesis | None:
        """Take the likeliest token at each step, and note the closest calls in `forks`."""
        while draft.cost < rival and len(draft.said) < most:
            if draft.said[-1:] == [self._end]:
                return draft
            costs, past = self._step(heard, draft)
            first, second = (
                Hypothesis(
                    draft.cost + costs[token], [*draft.said, token], [token], past, costs[token]
                )
                for token in np.argpartition(costs, (0, 1))[:2].tolist()
            )
            # An early end is always cheap, and would leave half an order.
            if second.doubt < MAX_DOUBT and second.new != [self._end]:
                forks[:] = sorted([*forks, second], key=lambda fork: fork.doubt)[:MAX_FORKS]
            draft = first
        return None

    def _step(self, heard: dict[str, Floats], draft: Hypothesis) -> tuple[Floats, list[Floats]]:
        """The cost of each possible next token."""
        at, count = draft.past[1].shape[1], len(draft.new)
        names = (name.replace("heard", "past") for name in heard)
        inputs = heard | dict(zip(names, draft.past, strict=True))
        inputs["tokens"] = self._tokens[draft.new] + self._positions[at : at + count]
        inputs["mask"] = np.triu(np.full((count, at + count), -1e9, np.float32), at + 1)
        *past, logits = self._decoder.run(None, inputs)
        logits = logits[0, : self._end + 1]
        logits[self._never] = -np.inf
        costs = logits.max() - logits
        return costs + np.log(np.exp(-costs).sum()), past


def load() -> Callable[[Transcribe], Transcript]:
    whisper = Whisper(Path(sys.argv[1]))
    trim = getattr(ctypes.CDLL(None), "malloc_trim", lambda keep: None)  # glibc hoards memory

    def handle(request: Transcribe) -> Transcript:
        try:
            return whisper.transcribe(request)
        finally:
            trim(0)

    trim(0)
    return handle


if __name__ == "__main__":
    serve(load, Transcribe)
