"""Any bytes as text that JSON can hold, and back again, so that strict matching loses none."""

import re

# A byte that is not UTF-8 becomes a private-use character of the last plane.
_FIRST = 0x10FE00
_HIDDEN = {0xDC00 + byte: _FIRST + byte for byte in range(128, 256)}
LONE_BYTE = re.compile("[\U0010fe80-\U0010feff]")


def as_text(data: bytes | bytearray) -> str:
    """UTF-8 is read as it is."""
    text = data.decode(errors="surrogateescape")
    if text.isascii():
        return text
    # Those characters stand for bytes, so where they occur themselves they are spelt in bytes.
    text = LONE_BYTE.sub(lambda own: own[0].encode().decode("ascii", "surrogateescape"), text)
    return text.translate(_HIDDEN)


def as_bytes(text: str) -> bytes:
    first, *rest = (part.encode(errors="replace") for part in LONE_BYTE.split(text))
    lone = (bytes([ord(each) - _FIRST]) for each in LONE_BYTE.findall(text))
    return first + b"".join(map(bytes.__add__, lone, rest))


def as_windows_shows(text: str) -> str:
    """With each byte that is not UTF-8 as its character in Windows-1252, if it has one."""
    return LONE_BYTE.sub(lambda byte: as_bytes(byte[0]).decode("cp1252", "ignore") or byte[0], text)


def spelt_out(text: str) -> str:
    """With each byte that is not UTF-8 written as C would write it."""
    return LONE_BYTE.sub(lambda byte: f"\\x{ord(byte[0]) - _FIRST:02x}", text)
