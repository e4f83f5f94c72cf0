"""Decorators of a module's functions."""

from __future__ import annotations

import functools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def memoize(function: Any) -> Any:
    """Remember a function's results by the text of its arguments, which may be lists and dicts."""
    results: dict[str, Any] = {}

    @functools.wraps(function)
    def remembered(*args: Any, **kwargs: Any) -> Any:
        key = repr((args, sorted(kwargs.items())))
        if key not in results:
            results[key] = function(*args, **kwargs)
        return results[key]

    return remembered


def depends(*dependencies: object, fallback_function: Any = None) -> Any:
    """Keep a function only if each dependency is true, or names a module that its file has imported."""

    def decorate(function: Any) -> Any:
        met = all(need in function.__globals__ if isinstance(need, str) else need for need in dependencies)
        return function if met else fallback_function

    return decorate
