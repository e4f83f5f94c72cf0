"""Decorators that ask for a program."""

from __future__ import annotations

import functools

from salt.exceptions import CommandNotFoundError
from salt.utils import path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def which(exe: str) -> Any:
    def decorate(function: Any) -> Any:
        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            if path.which(exe) is None:
                raise CommandNotFoundError(f"The '{exe}' binary was not found in $PATH.")
            return function(*args, **kwargs)

        return checked

    return decorate
