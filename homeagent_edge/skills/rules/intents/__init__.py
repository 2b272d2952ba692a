"""Sentences that make, list and change rules, and the household's own phrases."""

from homeagent_edge.language.skill import Skill

from .changes import phrase_delete, rule_change, rule_list, rule_stop
from .flow import condition
from .grammar import EN
from .making import rule_make
from .phrases import lesson, offer_to_keep, phrase
from .remotes import remote_control

SKILL = Skill(
    EN,
    [
        *(rule_make, remote_control, condition, rule_list, rule_change, rule_stop),
        *(lesson, phrase, phrase_delete),
    ],
    offer=offer_to_keep,
)
