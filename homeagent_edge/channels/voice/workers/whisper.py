"""Speech to text: Whisper, as `convert` leaves it, on onnxruntime."""

import functools
import json
import math
import sys
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from homeagent_edge.support.worker_child import serve

from ..messages import Reading, Transcribe, Transcript
from .beam_search import QUICK, THOROUGH, Hypothesis, Lexicon, Search
from .noise_filter import with_less_noise
from .onnx_sessions import session, trimming
from .whisper_encoder import LONG, PLACE, PLACES, RATE, SHORT, Encoder, Floats, Summary

TOKENS_PER_SECOND = 10
MAX_HINT_TOKENS = 100


class Decoder:
    """Many readings of one utterance. They share one cache, and a mask keeps them apart."""

    def __init__(self, model: "Whisper", heard: dict[str, Floats]) -> None:
        self._model, self._heard = model, heard
        self._past = {
            name.replace("heard", "past"): v[:, :, :0] if "_k" in name else v[:, :0]
            for name, v in heard.items()
            if name != "counts"
        }
        self.size = 0

    def logits(self, tokens: Sequence[int], sees: Sequence[Sequence[int]], last: int) -> Floats:
        """Add tokens, each after the cache entries that it `sees`. Scores follow the `last` few."""
        model, count = self._model, len(tokens)
        mask = np.full((count, self.size + count), -1e9, np.float32)
        for row, seen in enumerate(sees):
            mask[row, [*seen, self.size + row]] = 0
        inputs = {
            "tokens": model.tokens[list(tokens)] + model.positions[[len(seen) for seen in sees]],
            "mask": mask,
            "wanted": np.arange(count - last, count),
        }
        *past, logits = model.decoder.run(None, self._heard | self._past | inputs)
        self._past, self.size = dict(zip(self._past, past, strict=True)), self.size + count
        return np.asarray(logits)


class Whisper:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._encoder = Encoder(folder)
        self._sinks = np.load(folder / "sinks.npy")
        self.decoder = session(folder / "decoder.onnx")
        self.tokens = np.load(folder / "tokens.npy", mmap_mode="r")
        self.positions = np.load(folder / "positions.npy")
        self._end = self._special("endoftext")
        config = json.loads((folder / "generation_config.json").read_bytes())
        self._never = [token for token in config["suppress_tokens"] if token < self._end]
        self._lexicon = functools.lru_cache(1)(Lexicon)

    def _special(self, name: str) -> int:
        token: int | None = self._tokenizer.token_to_id(f"<|{name}|>")
        if token is None:
            raise ValueError(f"Whisper knows no language called {name}")
        return token

    def _spell(self, token: int) -> str:
        return str(self._tokenizer.id_to_token(token)).replace("\u0120", " ")

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text and f" {text}", add_special_tokens=False).ids)

    def prompt(self, language: str, opening: str = "", hint: str = "") -> list[int]:
        names = ("startoftranscript", language, "transcribe", "notimestamps")
        before = [self._special("startofprev"), *self._tokens(hint)[-MAX_HINT_TOKENS:]]
        return [*(before if hint else ()), *map(self._special, names), *self._tokens(opening)]

    def listen(self, samples: Floats, summary: Summary) -> dict[str, Floats]:
        return self._encoder.encode(samples, summary, self._sinks)

    def transcribe(self, request: Transcribe) -> Transcript:
        samples = np.frombuffer(request.pcm, "<i2").astype(np.float32)[: PLACES * PLACE]
        if request.thorough:
            samples = with_less_noise(samples)
        samples *= 0.5 / max(np.abs(samples).max(initial=0), 300)  # a far voice is a faint one
        heard = self.listen(samples, LONG if request.thorough else SHORT)
        found = self._search(heard, request, 12 + TOKENS_PER_SECOND * len(samples) // RATE)
        texts = [self._tokenizer.decode(one.tokens).strip() for one in found]
        if not texts or len(texts[0]) > 1.5 * len(zlib.compress(texts[0].lower().encode())):
            return Transcript("", 0)  # it ran on, or repeated itself
        best, *others = (
            Reading(f"{request.opening} {text}".strip(), one.cost - found[0].cost)
            for text, one in zip(texts, found, strict=True)
        )
        confidence = math.exp(-found[0].cost / len(found[0].tokens))
        return Transcript(best.text, min(confidence, 1), tuple(others))

    def _search(self, heard: dict[str, Floats], request: Transcribe, most: int) -> list[Hypothesis]:
        decoder = Decoder(self, heard)
        prompt = self.prompt(request.language, request.opening, request.hint)
        lexicon = self._lexicon(request.expected)
        breadth = THOROUGH if request.thorough else QUICK
        search = Search(lexicon, self._spell, self._end, breadth)
        live = [Hypothesis(cached=tuple(range(len(prompt))))]
        logits = decoder.logits(prompt, [range(at) for at in range(len(prompt))], 1)
        if not request.opening:
            logits[0, self._end] = -np.inf  # voice was detected, so there is something to write
        for _ in range(most):
            logits[:, self._never] = -np.inf
            if not (live := search.extend(live, logits[:, : self._end + 1])):
                break
            first, sees = decoder.size, [one.cached for one in live]
            logits = decoder.logits([one.tokens[-1] for one in live], sees, len(live))
            live = [one._replace(cached=(*one.cached, at)) for at, one in enumerate(live, first)]
        return search.finished()


def load() -> Callable[[Transcribe], Transcript]:
    return trimming(Whisper(Path(sys.argv[1])).transcribe)


if __name__ == "__main__":
    serve(load, Transcribe)
