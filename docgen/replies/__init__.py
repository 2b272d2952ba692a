"""What each route answers, in the notation of `docgen.shapes`.

A reply has the status 200, unless it is given by status, as in `{201: shape}`. `()` is no body.
These stand apart from the handlers so that a hub never loads them. `pytest --check-replies`
compares each reply that the tests receive with its description, and fails at a key that it lacks.
"""

from . import agent, channels, core, drivers, home, memory, plugins, skills, upkeep

_PARTS = agent, channels, core, drivers, home, memory, plugins, skills, upkeep
REPLIES = {route: shape for part in _PARTS for route, shape in part.REPLIES.items()}
"""By method and path, with no `/api/v1`."""
