"""What a Python plugin imports. It needs only the standard library, and the hub supplies it.

Only the names listed here are public; the modules beneath are not.
"""

from .text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .client import Error, Sdk
    from .link import run
else:

    def __getattr__(name: str) -> object:
        """On first use, since an idle hub needs only `decode`."""
        if name not in __all__:
            raise AttributeError(name)
        from . import client, link

        return getattr(link if name == "run" else client, name)


__all__ = ["Error", "Sdk", "decode", "run"]
