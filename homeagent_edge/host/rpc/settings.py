"""SDK calls for a plugin's settings, in their own types."""

from ..original.settings import every
from ..session import Session, serves

serves("settings.all")(every)


@serves("settings.watch")
def watch(session: Session, callback: int) -> None:
    def changed() -> None:
        session.sdk.spawn(session.tell(callback, every(session)))

    session.keep(callback, lambda: session.sdk.settings.watch(changed))
