"""Says why a connection failed. A library's own message shows its internals."""

import os
import socket
import ssl


def reason(error: BaseException) -> str:
    """As in "connection refused"."""
    # aiohttp wraps the system's error.
    error = getattr(error, "certificate_error", None) or getattr(error, "os_error", error)
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
    if isinstance(error, ssl.SSLError):
        return "the secure connection could not be made"
    if isinstance(error, socket.gaierror):
        return "its name was not found"
    if isinstance(error, TimeoutError):
        return "no answer"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    return "it gave no proper answer"
