"""Pictures, as PNG files that say who made them."""

import struct
import zlib

from .kinds import FileKind, starts_with
from .writer import Destination

_HEADER_BYTES = 33  # the signature, and the chunk that must come first
_MARK = b"tEXtSoftware\0ovstage-physics"

PICTURE = FileKind("picture", starts_with(rb"\x89PNG.{%d}" % _HEADER_BYTES + _MARK))


def write_picture(destination: Destination, png: bytes) -> None:
    chunk = struct.pack(">I", len(_MARK) - 4) + _MARK + struct.pack(">I", zlib.crc32(_MARK))
    with destination.draft() as draft:
        draft.write_bytes(png[:_HEADER_BYTES] + chunk + png[_HEADER_BYTES:])
