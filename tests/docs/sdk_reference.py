"""Writes the table of calls in docs/reference/sdk.md: `python -m tests.docs.sdk_reference`."""

import re

from homeagent_plugin.api import CALLS
from tests.support import ROOT

PAGE = ROOT / "docs/reference/sdk.md"


def current():
    rows = (f"| `{it.signature}` | {it.about} | {it.permission} | {it.method} |\n" for it in CALLS)
    return re.sub(r"(?:^\| `.*\)` \|.*\n)+", lambda _: "".join(rows), PAGE.read_text(), flags=re.M)


if __name__ == "__main__":
    PAGE.write_text(current())
