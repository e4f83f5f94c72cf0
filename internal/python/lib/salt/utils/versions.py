"""Comparing versions."""

from __future__ import annotations

import functools
import operator
import re


@functools.total_ordering
class LooseVersion:
    """A version whose runs of digits compare as numbers."""

    def __init__(self, vstring: object) -> None:
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[a-zA-Z]+", self.vstring)]

    def _key(self) -> list[tuple[bool, int | str]]:
        return [(isinstance(part, int), part) for part in self.version]

    def __eq__(self, other: object) -> bool:
        return self._key() == LooseVersion(other)._key()

    def __lt__(self, other: object) -> bool:
        return self._key() < LooseVersion(other)._key()

    def __hash__(self) -> int:
        return hash(tuple(self.version))

    def __str__(self) -> str:
        return self.vstring


def version_cmp(pkg1: str, pkg2: str) -> int:
    return (LooseVersion(pkg1) > pkg2) - (LooseVersion(pkg1) < pkg2)


def compare(ver1: str = "", oper: str = "==", ver2: str = "") -> bool:
    tests = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt}
    return bool(tests[oper](version_cmp(ver1, ver2), 0))
