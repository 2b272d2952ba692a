"""The replies about what is remembered."""

from docgen.shapes import Media, Shape
from homeagent_edge.contracts.memory_records import Attachment, Document, Graph, Person

from .common import RESPONSE, status

_STATS = {
    "entity_count": int,
    "relation_count": int,
    "superseded_count": int,
    "relation_types": dict[str, int],
    "doc_count": int,
    "turn_count": int,
    "pending": int,
}
_WOULD_FORGET = {
    "facts": int,
    "documents": int,
    "whole_notes": [str],
    "cut_notes": [str],
    "cut_files": [str],
}
_EVENT = {
    "id": int,
    "role": str,
    "content": str,
    "timestamp": str,
    "channel": str,
    "attachments": [Attachment],
}
_NOTE = {"name": str, "content": str, "private": bool, "time": str, "media": [Attachment]}
_NOTES = {"names": [str], "stats": {"count": int, "bytes": int}, "dense": bool}
_PASSAGES = {
    "results": [{"name": str, "preview": str, "size": int, "source": str}],
    "category": str,
}

REPLIES: dict[str, Shape] = {
    "GET /memory": Graph,
    "POST /memory": {201: {**status("committed"), "committed": int}},
    "DELETE /memory": {"deleted": int},
    "GET /memory/graph": Graph,
    "GET /memory/stats": _STATS,
    "POST /memory/merge": {"merged": int},
    "POST /memory/facts": {201: RESPONSE},
    "PUT /memory/facts/{id}": {**status("corrected"), "private": bool},
    "DELETE /memory/facts/{id}": status("deleted"),
    "POST /memory/forget": ({"deleted": int, "turns": int}, _WOULD_FORGET),
    "GET /memory/search": {
        "answer": str | None,
        "results": [{...: Document, "kind": str, "exact": bool}],
    },
    "GET /memory/context": {"notes": [str]},
    "GET /memory/people": {"people": [str]},
    "GET /memory/people/{name}": {...: Person, "network": [Person]},
    "GET /memory/text": {"events": [_EVENT]},
    "POST /memory/text": {201: status("created")},
    "GET /memory/media/{digest}": (Media("image/*"), Media("application/octet-stream")),
    "GET /memory/export": Media("application/jsonl"),
    "POST /memory/import": {"imported": int},
    "GET /documents": {"documents": [Document]},
    "POST /documents": {"stored": int},
    "DELETE /documents/{id}": status("deleted"),
    "GET /knowledge": (_NOTES, _NOTE, _PASSAGES),
    "POST /knowledge": {201: {**status("created"), "name": str, "media": [Attachment]}},
    "DELETE /knowledge": {**status("deleted"), "name": str},
    "POST /knowledge/upload": {201: {**status("created"), "name": str}},
}
