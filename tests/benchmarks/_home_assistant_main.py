"""Home Assistant's own `main`, less the two integrations that call the internet.

Run it with Home Assistant's Python. With `--requirements` it prints the packages that Home
Assistant would otherwise install as it starts.
"""

import json
import sys
from pathlib import Path

from homeassistant import bootstrap, components
from homeassistant.__main__ import main


def requirements(domains):
    manifests = {}
    for domain in (queue := list(domains)):
        if domain not in manifests:
            file = Path(components.__path__[0], domain, "manifest.json")
            manifest = manifests[domain] = json.loads(file.read_text())
            queue += manifest.get("dependencies", []) + manifest.get("after_dependencies", [])
    return {package for one in manifests.values() for package in one.get("requirements", ())}


bootstrap.DEFAULT_INTEGRATIONS.difference_update(("analytics", "marketplace"))
if "--requirements" in sys.argv:
    always = bootstrap.CORE_INTEGRATIONS | bootstrap.DEFAULT_INTEGRATIONS
    print("\n".join(sorted(requirements(always | {"conversation", "history", "mqtt"}))))
else:
    sys.exit(main())
