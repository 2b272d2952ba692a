import pytest

from device_drivers.serial import ports
from tests.device_drivers.serial_ports.board import Board


@pytest.fixture
async def board(tmp_path, monkeypatch):
    monkeypatch.setattr(ports, "DEV", tmp_path / "dev")
    board = Board(tmp_path / "dev")
    board.plug()
    yield board
    board.unplug()


@pytest.fixture
async def hub(board, start_hub):
    return await start_hub()
