"""The commonly used part of salt.modules."""

from salt import submodule


def __getattr__(name: str) -> object:
    return submodule(__name__, name)
