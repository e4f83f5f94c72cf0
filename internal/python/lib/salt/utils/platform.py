"""What the minion runs on, which is always Linux."""

from __future__ import annotations

import os

from natron_loader import opts


def is_linux() -> bool:
    return True


def is_proxy() -> bool:
    return bool(opts.get("__cli") == "salt-proxy")


def is_aarch64() -> bool:
    return os.uname().machine == "aarch64"


def is_windows() -> bool:
    return False


is_darwin = is_sunos = is_smartos = is_freebsd = is_netbsd = is_openbsd = is_aix = is_junos = is_windows
