"""What a card does at each start to become reachable."""

import argparse
import os
from pathlib import Path

import choices
from helper import Helper

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("job", choices=("code", "update", "wifi", "hotspot"))
parser.add_argument("--root", type=Path, default=Path("/"), help="a folder to act on instead")
parser.add_argument("--host", default="10.42.0.1")
parser.add_argument("--port", type=int, default=8099)
parser.add_argument("--step", type=float, default=5, help="seconds between looks at the network")
given = parser.parse_args()
helper = Helper(str(given.root / "run/homeagent-root.sock"))

if given.job == "code":
    choices.pass_on_codes(given.root)
elif given.job == "update":
    choices.take_update(given.root)
elif given.job == "wifi":
    choices.join_wifi(given.root, helper, given.step)
else:
    from hotspot import Hotspot

    marker = given.root / "var/lib/homeagent-hotspot/was-online"
    code = os.environ.get("HOMEAGENT_SETUP_CODE", "")
    Hotspot(helper, marker, code, given.host, given.port, given.step).run()
