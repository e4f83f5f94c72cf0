"""Merging dicts."""

from __future__ import annotations

import copy
from collections.abc import Mapping

from natron_loader import call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def update(dest: Any, upd: Any, recursive_update: bool = True, merge_lists: bool = False) -> Any:
    if not isinstance(dest, Mapping) or not isinstance(upd, Mapping):
        raise TypeError("Cannot update using non-dict types in dictupdate.update()")
    target: Any = dest
    for key, new in upd.items():
        old = target.get(key) if recursive_update else None
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            new = update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            new = copy.deepcopy(old) + [item for item in new if item not in old]
        target[key] = new
    return target


def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
    return call("slsutil.merge", obj_a, obj_b, strategy=strategy, renderer=renderer, merge_lists=merge_lists)


def merge_recurse(obj_a: Any, obj_b: Any, merge_lists: bool = False) -> Any:
    return update(copy.deepcopy(obj_a), obj_b, merge_lists=merge_lists)


def set_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":") -> Any:
    *parents, last = keys.split(delimiter)
    place = in_dict
    for key in parents:
        if not isinstance(place.get(key), dict):
            place[key] = {}
        place = place[key]
    place[last] = value
    return in_dict
