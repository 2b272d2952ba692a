"""Why a sentence that was understood comes to nothing."""


class CannotError(Exception):
    """The sentence was understood, but cannot be carried out. The message is the reply."""
