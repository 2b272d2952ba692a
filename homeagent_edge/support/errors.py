"""Errors whose messages are meant for people. Each carries the HTTP status that fits it."""


class HubError(Exception):
    """The root of every expected failure. The message names the cause and what to do next."""

    status = 500


class InvalidError(HubError):
    """The input is malformed, of the wrong type or out of range."""

    status = 400


class DeniedError(HubError):
    """The caller's role or the plugin's permissions do not allow this."""

    status = 403


class VetoedError(DeniedError):
    """A stage handler stopped the turn."""


class NotFoundError(HubError):
    status = 404


class ConflictError(HubError):
    """The request clashes with what exists, such as a name or a pin that is taken."""

    status = 409


class TooLargeError(HubError):
    status = 413


class BusyError(HubError):
    """A queue is full or a rate limit was reached; the same request may work later."""

    status = 429


class UnavailableError(HubError):
    """A device, server or plugin that is needed cannot be reached or is not set up."""

    status = 503


class TimedOutError(HubError):
    status = 504


class StorageError(HubError):
    """The change could not be written, so it was not made."""

    status = 507


class PackageError(InvalidError):
    """The file is not a package that this hub can take."""
