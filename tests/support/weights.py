"""Real models for tests, from the user's cache folder."""

import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from homeagent_edge.sdk import BusyError
from homeagent_edge.support.model_files import models_folder, named
from homeagent_edge.upkeep.downloads.fetch import pull

MODELS = models_folder(os.environ.get("HOMEAGENT_MODEL_DIR", ""))


def model_folder(name):
    """The folder of one set. CI fetches it once; elsewhere the test is skipped without it."""
    weights = named(name)
    while not weights.ready(MODELS):
        if not os.environ.get("CI"):
            pytest.skip(f"needs `homeagent models pull {name}`")
        try:
            pull_now(weights)
        except BusyError:  # another test process is at it
            time.sleep(0.5)
    return weights.folder(MODELS)


def with_models(*names):
    """The `env` of a hub that has these sets."""
    for name in names:
        model_folder(name)
    return {"HOMEAGENT_MODEL_DIR": str(MODELS)}


def pull_now(weights):
    """On a thread of its own, since the caller may be inside an event loop."""
    work = pull(weights, MODELS, os.environ.get("HF_ENDPOINT", ""), lambda size: None)
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, work).result()
