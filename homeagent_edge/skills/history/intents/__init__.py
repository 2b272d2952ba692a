"""Questions about the past, about causes and about electricity."""

from homeagent_edge.language.skill import Skill

from .energy import energy
from .grammar import EN
from .past import last_opened, past, past_again, past_extreme, why

SKILL = Skill(EN, [energy, past, past_again, past_extreme, last_opened, why])
