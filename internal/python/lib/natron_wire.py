"""The helper's first file: values as bytes, the pipes to Natron, and imports through them."""

from __future__ import annotations

import os
import sys

if __name__ == "__main__":
    sys.path[:] = [folder for folder in sys.path if folder]  # nothing from the working folder

import struct
from collections.abc import Mapping
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable
    from threading import RLock
    from types import ModuleType
    from typing import Any
else:
    from _thread import RLock

# The tags of internal/value/codec.go.
NONE, FALSE, TRUE, INT, BIG_INT, FLOAT, TEXT, BYTES, LIST, TUPLE, SET, DICT = range(12)
MAX_DEPTH = 400


def _put_head(out: bytearray, tag: int, number: int) -> None:
    out.append(tag)
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    out.append(number)


def _put_bytes(out: bytearray, tag: int, data: bytes | bytearray) -> None:
    _put_head(out, tag, len(data))
    out += data


def encode(out: bytearray, value: Any, depth: int = 0) -> None:
    """Append a value. An object that Natron has no type for becomes its str."""
    if depth > MAX_DEPTH:
        raise ValueError(f"data is nested more than {MAX_DEPTH} levels deep, or contains itself")
    if isinstance(value, str):
        _put_bytes(out, TEXT, value.encode("utf-8", "surrogateescape"))
    elif value is None or isinstance(value, bool):
        out.append(NONE if value is None else TRUE if value else FALSE)
    elif isinstance(value, int):
        if -(1 << 63) <= value < 1 << 63:
            _put_head(out, INT, value << 1 ^ value >> 63)
        else:
            _put_bytes(out, BIG_INT, b"%x" % value)
    elif isinstance(value, float):
        out += struct.pack(">Bd", FLOAT, value)
    elif isinstance(value, (bytes, bytearray)):
        _put_bytes(out, BYTES, value)
    elif isinstance(value, (dict, Mapping)):
        _put_head(out, DICT, len(value))
        for key, item in value.items():
            encode(out, key, depth + 1)
            encode(out, item, depth + 1)
    elif hasattr(value, "__iter__") and not hasattr(value, "prefixlen"):  # not an IP network
        items = list(value)
        _put_head(out, TUPLE if isinstance(value, tuple) else SET if isinstance(value, set) else LIST, len(items))
        for item in items:
            encode(out, item, depth + 1)
    else:
        encode(out, str(value))


def decode(data: bytes, at: int = 0) -> tuple[Any, int]:
    """Return the value at an offset, and the offset after it."""
    tag = data[at]
    if tag <= TRUE:
        return (None, False, True)[tag], at + 1
    if tag == FLOAT:
        return struct.unpack_from(">d", data, at + 1)[0], at + 9
    number = shift = 0
    at += 1
    while data[at] > 127:
        number, shift, at = number | (data[at] & 127) << shift, shift + 7, at + 1
    number, at = number | data[at] << shift, at + 1
    if tag == INT:
        return number >> 1 ^ -(number & 1), at
    if tag <= BYTES:
        part = data[at : at + number]
        return part.decode("utf-8", "surrogateescape") if tag == TEXT else part if tag == BYTES else int(part, 16), at + number
    items = []
    for _ in range(number * 2 if tag == DICT else number):
        item, at = decode(data, at)
        items.append(item)
    if tag == DICT:
        return dict(zip(items[::2], items[1::2])), at
    return items if tag == LIST else tuple(items) if tag == TUPLE else set(items), at


def pack(op: str, **details: Any) -> bytearray:
    """Return a message, with its length in front."""
    out = bytearray(4)
    encode(out, dict(details, op=op))
    struct.pack_into(">I", out, 0, len(out) - 4)
    return out


class Natron:
    """The other end of the pipes."""

    def __init__(self) -> None:
        os.set_inheritable(3, False)
        os.set_inheritable(4, False)
        self._input, self._output = os.fdopen(3, "rb"), os.fdopen(4, "wb")
        self._turn = RLock()
        self._pid = os.getpid()
        self.serve: Callable[..., bytearray]

    def exchange(self, message: bytearray) -> Any:
        """Send a message and return the next. Other threads wait, also between Natron's calls."""
        with self._turn:
            self._output.write(message)
            self._output.flush()
            return self.receive()

    def receive(self) -> Any:
        head = self._input.read(4)
        if not head:
            sys.exit(0)
        return decode(self._input.read(int.from_bytes(head, "big")))[0]

    def ask(self, op: str, **details: Any) -> Any:
        """Call Natron, and serve its calls until it answers."""
        if os.getpid() != self._pid:
            raise RuntimeError("a forked process cannot call Natron")
        with self._turn:
            message = self.exchange(pack(op, **details))
            while message[0] not in ("return", "raise"):
                message = self.exchange(self.serve(*message))
        if message[0] == "raise":
            from salt.exceptions import CommandExecutionError

            raise CommandExecutionError(message[1])
        return message[1]


class Importer:
    """Imports our own modules from Natron, ahead of any Salt that is installed."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in ("salt", "natron_helper", "natron_loader"):
            return None
        found = natron.ask("source", name=name)
        if found is None:
            raise ModuleNotFoundError(f"Natron's salt package has no module '{name}'", name=name)
        return ModuleSpec(name, self, loader_state=found[0], is_package=found[1])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        exec(compile(module.__spec__.loader_state, f"<{module.__name__}>", "exec"), vars(module))


natron = Natron()

if __name__ == "__main__":
    sys.modules["natron_wire"] = sys.modules[__name__]
    sys.meta_path.insert(0, Importer())
    request = natron.receive()  # it is Natron's turn first
    from natron_helper import serve

    natron.serve = serve
    while True:
        request = natron.exchange(serve(*request))
