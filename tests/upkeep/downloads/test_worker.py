import asyncio
import os

import pytest

from homeagent_edge.sdk import HubError, TimedOutError, UnavailableError
from homeagent_edge.sdk.testing import FakeClock
from homeagent_edge.support.worker import Worker
from tests.support import eventually

CHILD = """
import os, time
from homeagent_edge.support.worker_child import serve

def handle(request):
    print("chatter")
    if request == "die":
        os._exit(3)
    if request == "refuse":
        raise ValueError("no such thing")
    time.sleep({"hang": 100, "slow": 0.2}.get(request, 0))
    return request + os.environ.get("HOMEAGENT_API_KEY", "")

serve(lambda: handle, str)
"""


@pytest.fixture
async def worker(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("HOMEAGENT_API_KEY", "kept from the child")
    (tmp_path / "child.py").write_text(CHILD)
    worker = Worker("the echo", "child", [], clock := FakeClock())
    worker.clock = clock
    yield worker
    await worker.close()


async def test_it_starts_on_demand_and_leaves_when_idle(worker):
    assert not worker.running
    assert await asyncio.gather(worker.call("a", str), worker.call("b", str)) == ["a", "b"]
    assert worker.running
    assert os.getpgid(worker.pid) != os.getpgrp(), "a terminal's Ctrl-C would reach it"
    await eventually(lambda: worker.clock.advance(301) or not worker.pid)
    assert await worker.call("c", str) == "c"
    await worker.close()
    with pytest.raises(UnavailableError, match="has been stopped"):
        await worker.call("d", str)


async def test_a_refusal_or_a_cancelled_call_leaves_it_running(worker):
    with pytest.raises(HubError, match="the echo failed: no such thing"):
        await worker.call("refuse", str)
    pid = worker.pid
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(worker.call("slow", str), 0.01)
    assert (await worker.call("next", str), worker.pid) == ("next", pid)


async def test_its_death_is_a_clean_error_and_the_next_call_works(worker):
    with pytest.raises(UnavailableError, match="the echo stopped: it exited with status 3"):
        await worker.call("die", str)
    with pytest.raises(TimedOutError):
        await worker.call("hang", str, 0.05)
    assert await worker.call("again", str) == "again"
