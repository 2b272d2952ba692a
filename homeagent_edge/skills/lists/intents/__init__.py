"""Sentences about shopping, to-do and other lists."""

from homeagent_edge.language.skill import Skill

from .changes import (
    list_change,
    list_clear,
    list_correct,
    list_edit,
    list_likewise,
    list_more,
    list_move,
    list_need,
    list_new,
    list_replace,
)
from .grammar import EN
from .questions import list_about, list_holds, list_names, list_read
from .slots import list_at

SKILL = Skill(
    EN,
    [
        *(list_read, list_holds, list_about, list_names),
        *(list_change, list_clear, list_more, list_likewise, list_new, list_need),
        *(list_edit, list_replace, list_move, list_correct),
    ],
    {"list": list_at},
)
