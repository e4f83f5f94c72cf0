"""Running jobs from a runner or a reaction."""

from __future__ import annotations

from natron_loader import call, loaders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class LocalClient:
    """Runs a function on minions, and waits for their results."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __enter__(self) -> LocalClient:
        return self

    def __exit__(self, *details: object) -> None:
        pass

    def cmd(self, tgt: Any, fun: str, arg: Any = (), timeout: Any = None, tgt_type: str = "glob", **kwargs: Any) -> Any:
        kwargs.update(tgt=tgt, fun=fun, arg=list(arg), timeout=timeout, tgt_type=tgt_type)
        if "salt.execute" in loaders["runners"]:
            return call("salt.execute", **kwargs)
        return call("saltutil.runner", "salt.execute", kwarg=kwargs)


class Caller:
    """Runs a function on this minion."""

    def cmd(self, fun: str, *args: Any, **kwargs: Any) -> Any:
        return loaders["modules"][fun](*args, **kwargs)


get_local_client = LocalClient
