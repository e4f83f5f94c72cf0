"""Opening files."""

from __future__ import annotations

import contextlib
import fcntl
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def fopen(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    if kwargs.pop("binary", False) and "b" not in mode:
        mode = mode.replace("t", "") + "b"
    if "b" not in mode:
        kwargs.setdefault("encoding", "utf-8")
    return open(file, mode, *args, **kwargs)


@contextlib.contextmanager
def flopen(file: Any, mode: str = "r", **kwargs: Any) -> Iterator[Any]:
    with fopen(file, mode.replace("w", "a"), **kwargs) as handle:  # emptied only under the lock
        fcntl.flock(handle, fcntl.LOCK_EX if set(mode) & set("wa+") else fcntl.LOCK_SH)
        if "w" in mode:
            handle.truncate(0)
        yield handle


@contextlib.contextmanager
def set_umask(mask: int | None) -> Iterator[None]:
    before = None if mask is None else os.umask(mask)
    try:
        yield
    finally:
        if before is not None:
            os.umask(before)


def mkstemp(*args: Any, close_fd: bool = True, **kwargs: Any) -> Any:
    import tempfile

    descriptor, path = tempfile.mkstemp(*args, **kwargs)
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def safe_rm(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)


def rm_rf(path: str) -> None:
    import shutil

    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        remove(path)
