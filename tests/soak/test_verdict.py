"""The memory check fails for a leak, and not for what the allocator keeps."""

import subprocess
import sys

import pytest

from tests.soak import verdict
from tests.soak.resources import Resources, Sample
from tests.support import ROOT


@pytest.mark.parametrize(
    ("in_use", "resident", "passes"),
    [
        ([20, 24, 26, 26, 27.5, 26.1, 26.2, 27.4], [60, 69, 75, 69, 70, 74, 75, 75], True),
        ([20, 24, 26, 26.7, 27.4, 28.1, 28.8, 29.5], [75] * 8, False),
        ([26] * 8, [60, 65, 70, 75, 80, 85, 90, 95], False),
        ([20, 24, 26], [60, 69, 75], None),
    ],
    ids=["noise", "a leak into freed memory", "a leak in a child", "too short"],
)
def test_memory(in_use, resident, passes):
    resources = Resources()
    resources.rounds = [[Sample(*pair)] for pair in zip(resident, in_use, strict=True)]
    assert verdict.levels(resources)[0].passed is passes


@pytest.mark.parametrize(("count", "size"), [(40_000, 30), (20, 100_000)])
def test_the_measure_sees_small_and_large_objects(count, size):
    """In a new process, where nothing that another test left is freed meanwhile."""
    code = (
        "from tests.soak.heap import mib_in_use; before = mib_in_use();"
        f"leaked = [bytes({size}) for _ in range({count})]; print(mib_in_use() - before)"
    )
    assert 1.5 < float(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT)) < 4
