"""Writes small Outlook .msg files, following [MS-OXMSG] and [MS-CFB]."""

import struct
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

Properties = Mapping[int, str | bytes | int | datetime]
Folder = dict[str, "bytes | Folder"]

_PROPERTIES = "__properties_version1.0"
_END, _NONE, _FAT = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD
_SECTOR, _MINI_SECTOR, _MINI_LIMIT = 512, 64, 4096


def folder(properties: Properties, header_bytes: int = 8) -> Folder:
    """The streams of a recipient or an attachment."""
    streams: Folder = {}
    listing = bytes(header_bytes)
    for property_id, value in properties.items():
        if isinstance(value, datetime):
            kind, number = 0x40, (value - datetime(1601, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1) * 10
        elif isinstance(value, int):
            kind, number = 0x03, value
        else:
            kind, content = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
            streams[f"__substg1.0_{property_id:04X}{kind:04X}"], number = content, len(content)
        listing += struct.pack("<HHIQ", kind, property_id, 6, number)
    return streams | {_PROPERTIES: listing}


def message(properties: Properties, recipients: Sequence[Folder] = (), attachments: Sequence[Folder] = ()) -> Folder:
    return (
        folder(properties, header_bytes=32)
        | {f"__recip_version1.0_#{index:08X}": recipient for index, recipient in enumerate(recipients)}
        | {f"__attach_version1.0_#{index:08X}": attachment for index, attachment in enumerate(attachments)}
    )


def attached_message(inner: Folder) -> Folder:
    return folder({0x3705: 5}) | {"__substg1.0_3701000D": inner | {_PROPERTIES: inner[_PROPERTIES][8:]}}


class _Sectors:
    """Streams in sectors of one size, with the table that chains them."""

    def __init__(self, size: int) -> None:
        self.size, self.data, self.chain = size, b"", []

    def add(self, content: bytes) -> int:
        start, count = len(self.chain), -(-len(content) // self.size)
        if not count:
            return _END
        self.data += content.ljust(count * self.size, b"\0")
        self.chain += [*range(start + 1, start + count), _END]
        return start

    def table(self) -> bytes:
        padded = self.chain + [_NONE] * (-len(self.chain) % (_SECTOR // 4))
        return struct.pack(f"<{len(padded)}I", *padded)


def saved(root: Folder) -> bytes:
    """The message as a compound file of up to 64 KB."""
    large, small = _Sectors(_SECTOR), _Sectors(_MINI_SECTOR)
    entries = [b""]

    def entry(name: str, kind: int, sibling: int, child: int, start: int, size: int) -> bytes:
        encoded = name.encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", encoded, len(encoded) + 2, kind, 1, _NONE, sibling, child, start, size)

    def add(parent: Folder) -> int:
        sibling = _NONE
        for name in sorted(parent, key=lambda name: (len(name), name.upper()), reverse=True):
            if isinstance(content := parent[name], bytes):
                start = (small if len(content) < _MINI_LIMIT else large).add(content)
                entries.append(entry(name, 2, sibling, _NONE, start, len(content)))
            else:
                entries.append(entry(name, 1, sibling, add(content), 0, 0))
            sibling = len(entries) - 1
        return sibling

    first = add(root)
    entries[0] = entry("Root Entry", 5, _NONE, first, large.add(small.data), len(small.data))
    directory, mini_table = large.add(b"".join(entries)), large.add(small.table())
    table_sector = len(large.chain)
    large.chain.append(_FAT)
    assert len(large.table()) == _SECTOR, "the message is too large for one allocation table"
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9I", 0, 1, directory, 0, _MINI_LIMIT, mini_table, len(small.table()) // _SECTOR, _END, 0)
    return (header + struct.pack("<I", table_sector)).ljust(_SECTOR, b"\xff") + large.data + large.table()
