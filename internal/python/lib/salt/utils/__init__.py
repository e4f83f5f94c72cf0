"""The commonly used part of salt.utils."""

from salt import submodule


def __getattr__(name: str) -> object:
    return submodule(__name__, name)
