"""Writes pickles with the opcodes and memo use of PyTorch's C++ pickler."""

from __future__ import annotations

import pickle
import struct
from collections import Counter
from collections.abc import Iterable
from typing import Any


class Writer:
    """Appends values to `out`.

    Every string is memoized by content. A dict or list is memoized only if its id() is
    in `shared`: PyTorch does so for objects with more than one owner, which in a dump
    means the root and the stack frames that occur more than once.
    """

    def __init__(self, shared: Iterable[int] = ()) -> None:
        self.out = bytearray()
        self.shared = set(shared)
        self.memo: dict[str | int, bytes] = {}  # string or id() -> opcode that fetches it
        self.long_offsets: list[int] = []  # where each 8-byte integer starts in `out`

    def write(self, value: Any) -> None:
        if isinstance(value, str):
            self._write_string(value)
        elif isinstance(value, (dict, list)):
            self._write_container(value)
        elif value is None:
            self.out += pickle.NONE
        elif isinstance(value, bool):
            self.out += pickle.NEWTRUE if value else pickle.NEWFALSE
        elif isinstance(value, int):
            self._write_int(value)
        elif isinstance(value, float):
            self.out += pickle.BINFLOAT + struct.pack(">d", value)
        elif isinstance(value, tuple) and len(value) == 2:
            self.write(value[0])
            self.write(value[1])
            self.out += pickle.TUPLE2
        else:
            raise TypeError(f"a dump never holds {value!r}")

    def open_root(self) -> None:
        self.out += pickle.PROTO + b"\x02" + pickle.EMPTY_DICT + pickle.MARK

    def write_items(self, items: dict[str, Any]) -> None:
        for key, value in items.items():
            self.write(key)
            self.write(value)

    def close_root(self) -> None:
        self.out += pickle.SETITEMS
        self._remember(id(self))
        self.out += pickle.STOP

    def _write_string(self, text: str) -> None:
        if fetch := self.memo.get(text):
            self.out += fetch
            return
        data = text.encode(errors="surrogateescape")
        self.out += pickle.BINUNICODE + struct.pack("<I", len(data)) + data
        self._remember(text)

    def _write_container(self, items: dict[str, Any] | list[Any]) -> None:
        if fetch := self.memo.get(id(items)):
            self.out += fetch
            return
        if isinstance(items, dict):
            self.out += pickle.EMPTY_DICT + pickle.MARK
            self.write_items(items)
            self.out += pickle.SETITEMS
        else:
            self.out += pickle.EMPTY_LIST + pickle.MARK
            for item in items:
                self.write(item)
            self.out += pickle.APPENDS
        if id(items) in self.shared:
            self._remember(id(items))

    def _write_int(self, number: int) -> None:
        if 0 <= number < 1 << 8:
            self.out += pickle.BININT1 + struct.pack("<B", number)
        elif 0 <= number < 1 << 16:
            self.out += pickle.BININT2 + struct.pack("<H", number)
        elif -(1 << 31) <= number < 1 << 31:
            self.out += pickle.BININT + struct.pack("<i", number)
        else:
            self.long_offsets.append(len(self.out) + 2)
            self.out += pickle.LONG1 + b"\x08" + struct.pack("<q", number)

    def _remember(self, key: str | int) -> None:
        slot = len(self.memo)
        if slot < 256:
            put, get, index = pickle.BINPUT, pickle.BINGET, struct.pack("<B", slot)
        else:
            put, get, index = pickle.LONG_BINPUT, pickle.LONG_BINGET, struct.pack("<I", slot)
        self.out += put + index
        self.memo[key] = get + index


def shared_frames(entries: list[dict[str, Any]]) -> set[int]:
    """The id() of each frame that occurs more than once."""
    uses = Counter(id(frame) for entry in entries for frame in entry.get("frames", ()))
    return {frame for frame, count in uses.items() if count > 1}
