"""Speech: a Piper voice on onnxruntime. espeak-ng, a separate program, says how words sound."""

import re
import subprocess
import sys
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct

from homeagent_edge.support.worker_child import serve

from ..messages import Speech
from .onnx_sessions import session, trimming

FIRST, GAP, LAST = "^", "_", "$"
_CLAUSE = re.compile(r"(.+?)(?:([,;:])\s+|([.!?])*$)")
_DASH = re.compile(r"\s*[\u2013\u2014]\s+")
_LANGUAGE_SWITCH = re.compile(r"\(.*?\)")


class _Audio(Struct):
    sample_rate: int


class _Espeak(Struct):
    voice: str


class _Inference(Struct):
    noise_scale: float = 0.667
    length_scale: float = 1.0
    noise_w: float = 0.8


class _Manifest(Struct):
    """The `.json` file beside a voice."""

    audio: _Audio
    espeak: _Espeak
    phoneme_id_map: dict[str, list[int]]
    inference: _Inference = msgspec.field(default_factory=_Inference)
    phoneme_type: Literal["espeak", "text"] = "espeak"
    num_speakers: int = 1
    default_speaker_id: int = 0
    vowel_clusters: list[list[str]] | None = None


class Voice:
    def __init__(self, model: Path, espeak: str) -> None:
        self._manifest = msgspec.json.decode(Path(f"{model}.json").read_bytes(), type=_Manifest)
        self._espeak = espeak, "-q", "--ipa", "-b1", "-v", self._manifest.espeak.voice
        clusters = sorted(map("".join, self._manifest.vowel_clusters or ()), key=len, reverse=True)
        self._symbol = re.compile("|".join([*map(re.escape, clusters), "."]))
        self._session = session(model)

    def phonemes(self, sentence: str) -> str:
        """espeak-ng leaves out the punctuation, which the voice needs for its pauses."""
        if self._manifest.phoneme_type == "text":
            return sentence
        clauses = []
        for clause in _CLAUSE.finditer(_DASH.sub("; ", sentence)):
            said = subprocess.run(
                self._espeak, input=clause[0].encode(), capture_output=True, check=True
            )
            sounds = _LANGUAGE_SWITCH.sub("", said.stdout.decode())
            clauses.append(" ".join(sounds.split()) + (clause[2] or clause[3] or ""))
        return " ".join(clauses)

    def speak(self, sentence: str) -> Speech:
        manifest, known = self._manifest, self._manifest.phoneme_id_map
        symbols = self._symbol.findall(unicodedata.normalize("NFD", self.phonemes(sentence)))
        spaced = [each for one in (FIRST, *symbols) if one in known for each in (one, GAP)]
        ids = [number for one in (*spaced, LAST) for number in known[one]]
        inputs = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(msgspec.structs.astuple(manifest.inference), np.float32),
        }
        if manifest.num_speakers > 1:
            inputs["sid"] = np.array([manifest.default_speaker_id], np.int64)
        samples = self._session.run(None, inputs)[0].ravel()
        samples *= 32767 / max(np.abs(samples).max(), 0.01)
        return Speech(samples.astype("<i2").tobytes(), manifest.audio.sample_rate)


def load() -> Callable[[str], Speech]:
    return trimming(Voice(Path(sys.argv[1]), sys.argv[2]).speak)


if __name__ == "__main__":
    serve(load, str)
