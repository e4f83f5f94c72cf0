"""Looking into and comparing data."""

from __future__ import annotations

from collections.abc import Mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    for part in key.split(delimiter) if isinstance(key, str) else key if isinstance(key, (list, tuple)) else [key]:
        holders = data if isinstance(data, list) else [data]
        number = [int(part)] if str(part).lstrip("-").isdigit() else []
        found = [item[name] for item in holders if isinstance(item, Mapping) for name in (part, *number) if name in item]
        if isinstance(data, list):
            found += [data[index] for index in number if -len(data) <= index < len(data)]
        if not found:
            return default
        data = found[0]
    return data


traverse_dict = traverse_dict_and_list


def compare_dicts(old: Any = None, new: Any = None) -> dict[Any, Any]:
    old, new = old or {}, new or {}
    changed = [key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key]]
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in changed}


def compare_lists(old: Any = None, new: Any = None) -> dict[str, Any]:
    old, new = old or [], new or []
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


def is_true(value: Any = None) -> bool:
    for kind in (int, float):
        try:
            return bool(kind(value) > 0)
        except (TypeError, ValueError):
            pass
    return value.lower() == "true" if isinstance(value, str) else bool(value)


def decode(data: Any, encoding: str | None = None, errors: str = "strict") -> Any:
    if isinstance(data, Mapping):
        return {decode(key, encoding, errors): decode(item, encoding, errors) for key, item in data.items()}
    if isinstance(data, (list, tuple)):
        return [decode(item, encoding, errors) for item in data]
    return data.decode(encoding or "utf-8", errors) if isinstance(data, bytes) else data


def repack_dictlist(data: Any) -> dict[Any, Any]:
    items = data if isinstance(data, list) else [data]
    return {key: v for item in items for key, v in (item if isinstance(item, Mapping) else {item: None}).items()}
