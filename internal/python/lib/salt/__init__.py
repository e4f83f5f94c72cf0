"""The part of Salt's Python API that sites' modules commonly import."""

from __future__ import annotations

import sys


def submodule(package: str, name: str) -> object:
    """Import a submodule on first use, as modules count on Salt having imported it."""
    try:
        __import__(f"{package}.{name}")
    except ModuleNotFoundError as error:
        raise AttributeError(f"Natron's {package} has no '{name}'") from error
    return sys.modules[f"{package}.{name}"]


def __getattr__(name: str) -> object:
    return submodule(__name__, name)
