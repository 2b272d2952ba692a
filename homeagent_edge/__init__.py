"""HomeAgent Edge. Only `homeagent_edge.sdk` is meant to be imported by other programs."""

__version__ = "0.2.0"
