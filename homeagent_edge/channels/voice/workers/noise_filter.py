"""A Wiener filter, which lowers a room's steady noise in a recording of speech."""

import numpy as np

from .whisper_encoder import Floats

WINDOW, HOP = 512, 128
LEAST_GAIN = 0.3
"""Whisper minds holes in the speech more than it minds some noise."""
QUIET_SHARE = 0.15
"""So many of the frames, the quietest, are taken for the noise alone."""
SMOOTHING = 0.9
_TAPER = np.sqrt(np.hanning(WINDOW + 1)[:-1])


def with_less_noise(samples: Floats) -> Floats:
    padded = np.pad(samples, WINDOW, "reflect")
    spectra = np.fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP] * _TAPER)
    powers = np.abs(spectra) ** 2
    levels = powers.sum(1)
    noise = powers[levels <= np.quantile(levels, QUIET_SHARE)].mean(0)
    noise = np.convolve(np.pad(noise, 2, "edge"), np.ones(5) / 5, "valid") + 1e-6
    speech = np.zeros_like(noise)
    for spectrum, power in zip(spectra, powers, strict=True):
        speech = SMOOTHING * speech + (1 - SMOOTHING) * np.maximum(power - noise, 0)
        gain = np.maximum(speech / (speech + noise), LEAST_GAIN)
        spectrum[:] *= gain
        speech = gain**2 * power
    joined = np.zeros(len(padded), np.float32)
    for number, frame in enumerate(np.fft.irfft(spectra) * _TAPER * 2 * HOP / WINDOW):
        joined[number * HOP :][:WINDOW] += frame
    return joined[WINDOW:-WINDOW]
