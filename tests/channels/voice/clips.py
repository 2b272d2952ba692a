"""Synthetic speech and noise, the same on every run. Audio is 16 kHz, 16-bit mono."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from homeagent_edge.channels.voice.wav import RATE, parse_wav
from homeagent_edge.support.model_files import RemoteFile, named
from tests.support import program
from tests.support.weights import MODELS, pull_now

PIPER_VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
# Piper draws its variation from onnxruntime, and has no flag for the seed.
_SEEDED_PIPER = (
    "import onnxruntime as o, runpy; o.set_seed(1); runpy.run_module('piper', {}, '__main__')"
)


def _piper_model(voice):
    weights, path = named("piper-ljspeech"), PIPER_VOICES[voice]
    if voice != "ljspeech":
        files = RemoteFile(path), RemoteFile(f"{path}.json")
        weights = replace(weights, name=f"piper-{voice}", files=files)
    if not weights.ready(MODELS):
        pull_now(weights)
    return weights.folder(MODELS) / Path(path).name


def _synthesise(texts, voice, folder):
    if voice in PIPER_VOICES:
        command = [sys.executable, "-c", _SEEDED_PIPER, "-m", _piper_model(voice), "-d", folder]
        subprocess.run(command, input="\n".join(texts).encode(), check=True, capture_output=True)
        return
    for number, text in enumerate(texts):
        path = folder / f"{number}.wav"
        subprocess.run([program("espeak-ng"), "-v", voice, "-s150", "-w", path, text], check=True)


def spoken(texts, voice="ljspeech"):
    """A clip for each text, in a Piper voice or else an espeak-ng one. They are kept for reuse."""
    key = hashlib.sha256(repr((list(texts), voice)).encode()).hexdigest()[:16]
    folder = MODELS.parent / "test-clips" / key
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        _synthesise(texts, voice, draft)
        if not folder.exists():
            draft.rename(folder)
    files = sorted(folder.glob("*.wav"), key=lambda path: int(path.stem))
    assert len(files) == len(texts)
    return [_resampled(parse_wav(path.read_bytes())) for path in files]


def _resampled(sound):
    """By the spectrum, so that the clips owe nothing to the converter under test."""
    samples = np.frombuffer(sound.data, "<i2")
    count = len(samples) * RATE // sound.format.rate
    return _pcm(np.fft.irfft(np.fft.rfft(samples), count) * count / len(samples) * 0.5)


def _pcm(samples):
    return samples.clip(-32768, 32767).astype("<i2").tobytes()


def silence(seconds):
    return bytes(2 * int(seconds * RATE))


def speech_ends(pcm):
    """The time of the last sample within 30 dB of the loudest."""
    levels = np.abs(np.frombuffer(pcm, "<i2").astype(int))
    return np.nonzero(levels > levels.max() / 30)[0][-1] / RATE


def noise(seconds, level, colour="pink", seed=0):
    """`level` is the root mean square. `colour` is white, pink, brown, hum or clatter."""
    random, count = np.random.default_rng(seed), round(seconds * RATE)
    spectrum = np.fft.rfft(random.normal(size=count))
    hertz = np.maximum(np.fft.rfftfreq(count, 1 / RATE), 50)
    samples = np.fft.irfft(spectrum / hertz ** {"pink": 0.5, "brown": 1}.get(colour, 0), count)
    time = np.arange(count) / RATE
    if colour == "hum":
        samples = 0.1 * samples + sum(np.sin(2 * np.pi * 50 * n * time) / n for n in range(1, 9))
    if colour == "clatter":
        samples *= np.exp(-30 * ((time + 0.2 * np.sin(2.3 * time)) % 0.45))
    return _pcm(samples * level / samples.std())


def in_a_room(pcm, seed=0):
    """With an echo that dies by 60 dB in 0.4 s, and in all is 3 dB below the direct sound."""
    time = np.arange(int(0.4 * RATE)) / RATE
    echo = np.random.default_rng(seed).normal(size=len(time)) * 10 ** (-3 * time / 0.4)
    echo[time < 0.005] = 0
    echo *= np.sqrt(0.5 / (echo**2).sum())
    echo[0] = 1
    samples = np.frombuffer(pcm, "<i2").astype(float)
    size = len(samples) + len(echo)
    return _pcm(np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(echo, size), size) * 0.5)


def with_noise(pcm, decibels, colour="pink", seed=0):
    """The ratio is to the speech itself, not to the silence around it."""
    samples = np.frombuffer(pcm, "<i2").astype(float)
    power = (samples[: len(samples) // 320 * 320].reshape(-1, 320) ** 2).mean(1)
    level = np.sqrt(power[power > power.max() / 1000].mean()) / 10 ** (decibels / 20)
    return _pcm(samples + np.frombuffer(noise(len(samples) / RATE, level, colour, seed), "<i2"))
