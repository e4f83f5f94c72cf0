"""Finding programs and files."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable

os_walk, islink, readlink = os.walk, os.path.islink, os.readlink


def which(exe: str | None = None) -> str | None:
    path = os.environ.get("PATH", "") + ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    return shutil.which(exe, path=path.lstrip(":")) if exe else None


def which_bin(exes: Iterable[str]) -> str | None:
    return next(filter(None, map(which, exes)), None)


def join(first: str, *rest: str) -> str:
    return os.path.normpath(os.path.join(first, *(part.lstrip("/") for part in rest)))
