"""The forms of WAV that senders use."""

import contextlib
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homeagent_edge.channels.voice.wav import Converter, Format, Sound, parse_wav
from homeagent_edge.sdk import InvalidError
from tests.channels.voice.satellites import frames_of, wav


def tone(rate, hertz=440):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(rate // 5) / rate)


def encoded(samples, width, floating):
    if floating:
        return samples.astype(f"<f{width}").tobytes()
    if width == 1:
        return (samples * 128 + 128).astype("u1").tobytes()
    return (samples * 2**31).astype("<i4").view("u1").reshape(-1, 4)[:, 4 - width :].tobytes()


def riff(*chunks):
    parts = (n + struct.pack("<I", len(data)) + data + bytes(len(data) % 2) for n, data in chunks)
    return b"RIFF\xff\xff\xff\xffWAVE" + b"".join(parts)


def fmt(tag=1, channels=1, rate=16000, bits=16):
    return struct.pack("<HHIIHH", tag, channels, rate, 0, channels * bits // 8, bits)


@pytest.mark.parametrize(
    "form",
    [
        Format(8000, 1),
        Format(16000, 2, 2),
        Format(22050),
        Format(44100, 3, 2),
        Format(48000, 4, 6),
        Format(48000, 4, 1, floating=True),
    ],
    ids=str,
)
def test_any_form_gives_the_same_tone_however_it_is_cut(form):
    data = encoded(np.repeat(tone(form.rate), form.channels), form.width, form.floating)
    whole = Converter().convert(parse_wav(Sound(data, form).wav()))
    samples = np.frombuffer(whole, "<i2") / 32768
    assert abs(len(samples) - 3200) <= 3
    assert np.abs(samples - tone(16000)[: len(samples)]).max() < 0.07
    converter = Converter()
    parts = [converter.convert(Sound(data[at : at + 101], form)) for at in range(0, len(data), 101)]
    assert b"".join(parts) == whole


def test_what_is_too_high_to_keep_is_damped():
    pcm = Converter().convert(Sound(encoded(tone(48000, 15000), 2, False), Format(48000)))
    assert np.abs(np.frombuffer(pcm, "<i2")).max() < 0.05 * 32768


@pytest.mark.parametrize(
    "data",
    [
        riff((b"fmt ", fmt()), (b"time", bytes(8)), (b"data", b"abcd")),
        riff((b"JUNK", b"odd"), (b"fmt ", fmt() + bytes(2)), (b"data", b"abcd"), (b"LIST", b"xy")),
        riff((b"fmt ", fmt(0xFFFE) + bytes(8) + b"\x01" + bytes(15)), (b"data", b"abcd")),
        riff((b"fmt ", fmt()), (b"data", b"")) + b"abcd",
        riff((b"fmt ", fmt())) + b"data\xff\xff\xff\x7fabcde",
    ],
    ids=["snips", "extra chunks", "extensible", "no size", "endless"],
)
def test_headers_of_any_length_are_left_out(data):
    assert parse_wav(data) == Sound(b"abcd")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"OggS" + bytes(60), "not a WAV"),
        (riff((b"fmt ", fmt())), "no data part"),
        (riff((b"fmt ", fmt(7)), (b"data", b"")), "compressed"),
        (riff((b"fmt ", fmt(rate=1)), (b"data", b"")), "rate is 1 Hz"),
        (riff((b"fmt ", fmt(channels=0)), (b"data", b"")), "0 channels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(data, cause):
    with pytest.raises(InvalidError, match=cause):
        parse_wav(data)


@given(st.integers(0, 43), st.binary(max_size=4), st.booleans())
def test_a_damaged_header_is_read_or_refused(at, junk, floating):
    data = Sound(b"\xff" * 64, Format(16000, 4, 1, floating)).wav()
    with contextlib.suppress(InvalidError):
        assert len(Converter().convert(parse_wav(data[:at] + junk + data[at + len(junk) :]))) < 999


def test_what_it_writes_is_a_plain_wav():
    assert Sound(b"abcd", Format(22050)).wav() == wav(b"abcd", 22050)
    assert frames_of(Sound(b"abcd").wav()) == b"abcd"
