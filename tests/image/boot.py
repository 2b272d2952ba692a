"""`make image-test`: boots copies of the image, and uses them as their owner would.

Each machine's steps are the coroutines of a module, in order. One may return a note for the report.
When one of the module's `NEEDED` fails, the rest are not run.
"""

import argparse
import asyncio
import re
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.image import steps, steps_new_card, steps_pi_gen, steps_raspi3b, steps_updates
from tests.image.machine import Machine

DEBIAN, PI_GEN = "*-debian-arm64.img", "pi-gen/*-raspios-arm64.img"
MACHINES = {
    "512mb": (DEBIAN, steps, {}),
    "updates": (DEBIAN, steps_updates, {}),
    "raspi3b": (DEBIAN, steps_raspi3b, {"board": "raspi3b"}),
    "1gb": (DEBIAN, steps_new_card, {"memory_mb": 1024}),
    "pi-gen": (PI_GEN, steps_pi_gen, {"memory_mb": 1024}),
}


def steps_of(module, wanted):
    return [
        step
        for name, step in vars(module).items()
        if asyncio.iscoroutinefunction(step) and step.__module__ == module.__name__
        if name[0] != "_" and (step in module.NEEDED or re.search(wanted, name))
    ]


async def run(machine, module, wanted):
    outcomes, stopped = [], False
    try:
        for step in steps_of(module, wanted):
            began, outcome, note = time.monotonic(), "not run", None
            if not stopped:
                try:
                    outcome, note = "passed", await step(machine)
                except Exception as error:
                    traceback.print_exc()
                    outcome, note, stopped = "FAILED", repr(error)[:300], step in module.NEEDED
            line = f"{machine.folder.name:9}{outcome:8}{time.monotonic() - began:4.0f} s"
            line += f"  {step.__name__.replace('_', ' ')}"
            print(f"{line}: {note}" if note else line, flush=True)
            outcomes.append(outcome)
    finally:
        await machine.kill()
    return outcomes


def newest(folder, pattern):
    images = [*folder.glob(pattern), *folder.glob(f"{pattern}.xz")]
    return max(images, key=lambda path: path.stat().st_mtime, default=None)


def boot(folder, image, wanted):
    _, module, options = MACHINES[folder.name]
    machine = Machine(image, folder, **options)
    try:
        return asyncio.run(run(machine, module, wanted))
    finally:
        machine.card.unlink()
        for log in folder.glob("console-*.log"):
            log.replace(folder.parents[1] / log.name)


def boot_after(earlier, *arguments):
    if earlier:
        earlier.exception()
    return boot(*arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where `make image` wrote the image")
    parser.add_argument("--machines", nargs="+", choices=MACHINES, help="only these")
    parser.add_argument("--steps", default="", help="only those whose name has this pattern")
    parser.add_argument("--jobs", type=int, default=2, help="how many machines run side by side")
    given, images, runs = parser.parse_args(), {}, {}
    for name in filter((given.machines or MACHINES).__contains__, MACHINES):
        pattern = MACHINES[name][0]
        if image := newest(given.folder, pattern):
            print(f"{name}: {image.name}", flush=True)
            images[name] = image
        elif pattern == DEBIAN or given.machines:
            sys.exit(f"There is no {given.folder / pattern}: build it first.")
        else:
            print(f"{name}: not booted, since there is no {given.folder / pattern}")
    with (
        tempfile.TemporaryDirectory(dir=given.folder) as scratch,
        ThreadPoolExecutor(given.jobs) as pool,
    ):
        for name, image in images.items():
            earlier = runs.get("512mb") if name == "1gb" else None  # which fills the USB stick
            runs[name] = pool.submit(boot_after, earlier, Path(scratch, name), image, given.steps)
    outcomes = [outcome for done in runs.values() for outcome in done.result()]
    print(f"{outcomes.count('passed')} of {len(outcomes)} steps passed")
    sys.exit(set(outcomes) != {"passed"})


if __name__ == "__main__":
    main()
