"""Handling arguments."""

from __future__ import annotations

import shlex

from salt.exceptions import SaltInvocationError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def clean_kwargs(**kwargs: Any) -> dict[str, Any]:
    return {key: value for key, value in kwargs.items() if not key.startswith("__")}


def invalid_kwargs(invalid_kwargs: Any, raise_exc: bool = True) -> str:
    words = [f"{key}={value}" for key, value in invalid_kwargs.items()] if isinstance(invalid_kwargs, dict) else invalid_kwargs
    message = "The following keyword arguments are not valid: " + ", ".join(words)
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(s: Any, **kwargs: Any) -> Any:
    return shlex.split(s, **kwargs) if isinstance(s, str) else s


def split_input(val: Any) -> list[Any]:
    return val if isinstance(val, list) else [part.strip() for part in str(val).split(",")]
