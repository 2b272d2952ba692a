"""What a Python plugin imports. It needs only the standard library, and the hub supplies it.

Only the names listed here are public; the modules beneath are not.
"""

from .client import Error, Sdk
from .link import run
from .text import decode

__all__ = ["Error", "Sdk", "decode", "run"]
