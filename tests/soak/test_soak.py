"""The short form: each fault once. Speed, and whether memory levels off, need the long one."""

import pytest

from tests.soak import verdict
from tests.soak.run import ROUND, Soak


@pytest.mark.timeout(400)
async def test_the_hub_keeps_its_promises_through_each_fault(tmp_path):
    soak = Soak(tmp_path, seed=1)
    await soak.run()
    assert verdict.passed(soak), verdict.report(soak)
    assert set(soak.done) == {*ROUND, "kill_in_mid_wait"}
