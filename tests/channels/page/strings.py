"""Prints the page's texts, to start a language pack: `python -m tests.channels.page.strings`."""

import json
import re

from homeagent_edge.channels.webui.page import FOLDER
from homeagent_edge.contracts.standard_kinds import STANDARD_KINDS
from homeagent_edge.host.discovery import built_ins

_TEXT = r'("(?:[^"\\]|\\.)*")'
_CALL = re.compile(rf'\bt\(\s*{_TEXT}|\bplural\([^"]+{_TEXT},\s*{_TEXT}')


def strings():
    sources = [file for file in FOLDER.rglob("*.js") if file.parent.name != "vendor"]
    calls = [call for file in sources for call in _CALL.findall(file.read_text())]
    texts = [json.loads(text) for call in calls for text in call if text]
    titles = [screen.title for plugin in built_ins() for screen in plugin.manifest.screens]
    buttons = [verb.button for kind in STANDARD_KINDS for verb in kind.verbs if verb.button]
    return dict.fromkeys(sorted(texts + titles + buttons), "")


if __name__ == "__main__":
    print(json.dumps(strings(), indent=2, ensure_ascii=False))
