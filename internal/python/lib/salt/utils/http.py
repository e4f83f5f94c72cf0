"""HTTP requests, by http.query."""

from __future__ import annotations

from natron_loader import call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def query(url: str, method: str = "GET", **kwargs: Any) -> Any:
    kwargs.pop("opts", None)
    return call("http.query", url, method=method, **kwargs)
