"""Erases the copies that SQLite leaves behind when it moves rows about.

`secure_delete` zeroes a deleted row where it lies, but not where it once lay: in the unallocated middle of
a table's or an index's page. VACUUM would clear that too, but it needs as much memory and free disk again as
the whole store takes. The layout is from "Database File Format" in SQLite's documentation, and is frozen.
"""

import os
import sqlite3
import struct

_INTERIOR, _LEAF = (2, 5), (10, 13)
_PAGE_HEADER = struct.Struct("!B2xHHxI")  # kind, cells, where their content starts, an interior's last child


def zero_unallocated(database: sqlite3.Connection, descriptor: int) -> None:
    """The caller holds an exclusive lock. No byte that SQLite reads changes, so a crash does no harm."""
    size: int = database.execute("PRAGMA page_size").fetchone()[0]
    roots = database.execute("SELECT rootpage FROM sqlite_master WHERE rootpage > 0")
    waiting, seen = [root for (root,) in roots], set()
    while waiting:
        number = waiting.pop()
        page = os.pread(descriptor, size, (number - 1) * size) if number > 1 else b""
        if number in seen or len(page) < size or page[0] not in _INTERIOR + _LEAF:
            continue  # damaged
        seen.add(number)
        kind, cells, end, last_child = _PAGE_HEADER.unpack_from(page)
        pointers = 12 if kind in _INTERIOR else 8
        start, end = pointers + 2 * cells, end or 2**16
        if not start <= end <= size:
            continue
        if kind in _INTERIOR:
            offsets = struct.unpack_from(f"!{cells}H", page, pointers)
            waiting += [last_child, *(int.from_bytes(page[offset : offset + 4]) for offset in offsets)]
        if page[start:end].strip(b"\0"):
            os.pwrite(descriptor, bytes(end - start), (number - 1) * size + start)
    os.fsync(descriptor)
