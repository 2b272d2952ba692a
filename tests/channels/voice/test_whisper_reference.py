"""Our Whisper graphs against the logits of Hugging Face's implementation.

Set HOMEAGENT_TEST_TRANSFORMERS to a Python that has torch and transformers.
"""

import os
import subprocess

import numpy as np
import pytest

from homeagent_edge.channels.voice.workers.whisper import Decoder, Whisper
from homeagent_edge.channels.voice.workers.whisper_encoder import SHORT, WHOLE
from homeagent_edge.support.model_files import named
from tests.channels.voice.clips import silence, spoken
from tests.support.weights import model_folder

PYTHON = os.environ.get("HOMEAGENT_TEST_TRANSFORMERS")
SENTENCE = "Turn on the kitchen light."
REFERENCE = """
import sys, numpy, torch, transformers
repo, folder, text = sys.argv[1:]
processor = transformers.WhisperProcessor.from_pretrained(repo)
model = transformers.WhisperForConditionalGeneration.from_pretrained(repo)
mel = processor(numpy.load(f"{folder}/samples.npy"), sampling_rate=16000, return_tensors="pt")
lead = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"
tokens = processor.tokenizer.encode(f"{lead} {text}", add_special_tokens=False)
with torch.no_grad():
    logits = model(mel.input_features, decoder_input_ids=torch.tensor([tokens])).logits[0]
numpy.savez(f"{folder}/reference.npz", tokens=tokens, logits=logits.numpy())
"""


def log_softmax(logits):
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


@pytest.mark.skipif(not PYTHON, reason="HOMEAGENT_TEST_TRANSFORMERS is not set")
@pytest.mark.timeout(900)
def test_the_graphs_give_the_reference_logits(tmp_path):
    whisper, pcm = Whisper(model_folder("whisper-base")), silence(0.3) + spoken([SENTENCE])[0]
    samples = np.frombuffer(pcm, "<i2").astype(np.float32) / 32768
    np.save(tmp_path / "samples.npy", samples)
    repo = named("whisper-base").repo
    subprocess.run([PYTHON, "-c", REFERENCE, repo, tmp_path, SENTENCE], check=True)
    reference = np.load(tmp_path / "reference.npz")
    tokens, wanted = reference["tokens"].tolist(), reference["logits"][3:]
    assert tokens[:4] == whisper.prompt("en")
    for summary in (WHOLE, SHORT):
        decoder = Decoder(whisper, whisper.listen(samples, summary))
        ours = decoder.logits(tokens, [range(at) for at in range(len(tokens))], len(wanted))
        correlation = min(np.corrcoef(*rows)[0, 1] for rows in zip(ours, wanted, strict=True))
        theirs = log_softmax(wanted)
        divergence = (np.exp(theirs) * (theirs - log_softmax(ours))).sum(1).mean()
        print(f"{summary}: correlation {correlation:.4f}, divergence {divergence:.4f}")
        assert ours.argmax(1).tolist() == wanted.argmax(1).tolist()
        # A summary keeps the probabilities, though not the logits of the unlikely tokens.
        assert correlation > 0.97 or summary == SHORT
        assert divergence < 0.05
