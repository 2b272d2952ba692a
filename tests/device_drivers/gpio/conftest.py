import pytest

from device_drivers.gpio import backends
from tests.device_drivers.gpio.wiring import Board


@pytest.fixture
def board(monkeypatch):
    """gpiozero's mock pins, in place of a real back end."""
    board = Board()
    monkeypatch.setattr(backends, "open_pins", lambda sdk: ("mock", board))
    return board


@pytest.fixture
async def hub(board, start_hub):
    return await start_hub()
