"""The loader's tables that modules ask for."""

from __future__ import annotations

from natron_loader import loaders
from natron_wire import natron

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def matchers(opts: Any) -> dict[str, Any]:
    """Return the matchers for the minion whose id, grains and pillar are in opts."""

    def matcher(kind: str) -> Any:
        def match(tgt: Any, opts: Any = opts, minion_id: str | None = None) -> Any:
            minion = {key: opts[key] for key in ("id", "grains", "pillar") if key in opts}
            return natron.ask("match", name=kind, target=tgt, **{**minion, **({"id": minion_id} if minion_id else {})})

        return match

    kinds = ("compound", "glob", "grain", "grain_pcre", "ipcidr", "list", "pcre", "pillar", "pillar_pcre")
    return {f"{kind}_match.match": matcher(kind) for kind in kinds}


def minion_mods(opts: Any, **kwargs: Any) -> Any:
    return loaders["modules"]


def utils(opts: Any, **kwargs: Any) -> Any:
    return loaders["utils"]
