"""Generates docs/reference/generated and the OpenAPI file from the code: `make reference`.

Each page is its text in `prose`, around the tables that the module of its name makes.
"""

from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = ROOT / "docs/reference/generated"
OPENAPI = ROOT / "homeagent_edge/channels/webui/static/openapi.json"
