"""Chooses the library that reaches the pins. gpiozero's own choice falls back in silence."""

import contextlib
import importlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from homeagent_edge.sdk import HubError, Sdk, UnavailableError

DEV = Path("/dev")


def open_pins(sdk: Sdk) -> tuple[str, Any]:
    """The back end's name and its gpiozero pin factory."""
    if sdk.launch.demo:
        return "simulated", sdk.simulated_hardware.pins()
    chips = sorted(DEV.glob("gpiochip[0-9]*"))
    if not chips:
        raise UnavailableError(f"this machine has no GPIO pins: there is no {DEV}/gpiochip*")
    reasons = []
    for name, opener in (("lgpio", _lgpio), ("gpiod", _gpiod)):
        try:
            factory = opener(sdk, chips)
        except Exception as error:  # each library fails in ways of its own
            reasons.append(f"{name}: {error}")
        else:
            sdk.log.info("using the pins through %s", "; not ".join([name, *reasons]))
            return name, factory
    raise UnavailableError(
        f"no pin back end works ({'; '.join(reasons)}). "
        "It takes lgpio or gpiod 2, and a user in the group gpio"
    )


@contextlib.contextmanager
def pin_errors(what: str) -> Iterator[None]:
    try:
        yield
    except HubError:
        raise
    except Exception as error:
        raise UnavailableError(f"{what} does not work: {error}") from error


def _lgpio(sdk: Sdk, chips: list[Path]) -> Any:
    # On import, lgpio makes a pipe in the working directory, which is read-only under systemd.
    # The pipe stays open, so its folder can go at once and never gets into a backup.
    with (
        tempfile.TemporaryDirectory(dir=sdk.data_dir.absolute()) as folder,
        contextlib.chdir(folder),
    ):
        os.environ["LG_WD"] = folder
        try:
            lgpio = importlib.import_module("lgpio")
        finally:
            del os.environ["LG_WD"]
    if not hasattr(lgpio, "gpiochip_open"):
        raise ImportError("the installed package is an empty placeholder")
    from .lgpio_pins import LgpioFactory

    return LgpioFactory(lgpio, chips)


def _gpiod(_sdk: Sdk, chips: list[Path]) -> Any:
    gpiod = importlib.import_module("gpiod")
    if not hasattr(gpiod, "LineSettings"):
        raise ImportError("the installed version is older than 2")
    from .gpiod_pins import GpiodFactory

    return GpiodFactory(gpiod, chips)
