"""The doctor's check that the model files are there, and whole."""

from collections.abc import Iterator, Mapping
from typing import Any

from homeagent_edge.contracts.doctor import DoctorContext
from homeagent_edge.contracts.kernel import Finding
from homeagent_edge.support.model_files import declared
from homeagent_edge.text.words import listed


def models(context: DoctorContext, settings: Mapping[str, Any]) -> Iterator[Finding]:
    present = [weights for weights in declared() if weights.ready(context.models)]
    for weights in present:
        folder = weights.folder(context.models)
        sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
        expected = [] if weights.convert else [file for file in weights.files if file.size]
        if not sizes or any(sizes.get(file.name) != file.size for file in expected):
            advice = f"Delete its folder, {folder.name}, and run `homeagent models pull`."
            yield Finding(
                "models", "problem", f"The model {weights.name} is not whole.", advice, 58
            )
    if absent := [w.name for w in declared() if w.default and w not in present]:
        advice = "Speech and search by meaning need them: run `homeagent models pull`."
        yield Finding("models", "warning", f"Not fetched: {listed(absent)}.", advice, 12)
    else:
        yield Finding("models", "ok", f"{len(present)} models have been fetched.")
