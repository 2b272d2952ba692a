"""A plugin's source files, which neither Lua nor Python reads as every editor saves them."""


def unmarked(source: bytes) -> bytes:
    """UTF-16 becomes UTF-8, and a byte order mark is dropped."""
    if source[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return source.decode("utf-16").encode()
    return source.removeprefix(b"\xef\xbb\xbf")
