"""YAML by Natron's own parser, so that PyYAML need not be installed."""

from __future__ import annotations

from natron_loader import call
from salt.exceptions import CommandExecutionError
from salt.utils.stringutils import to_str

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

YAMLError = CommandExecutionError


def safe_load(stream: Any) -> Any:
    return call("slsutil.deserialize", "yaml", to_str(stream.read() if hasattr(stream, "read") else stream))


def safe_dump(data: Any, stream: Any = None, **kwargs: Any) -> str | None:
    text: str = call("slsutil.serialize", "yaml", data, **kwargs) + "\n"
    if stream is None:
        return text
    stream.write(text)
    return None


load, dump = safe_load, safe_dump
