"""The operations that Natron calls."""

from __future__ import annotations

import sys
from types import ModuleType

import natron_loader
from natron_loader import context, execute, expire, explain, grains, loaders, opts, pillar
from natron_wire import natron, pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]

_seen = {"generation": 0, "edition": 0, "modules": 0}
_editions: list[int] = []  # of the opts of each call that is going on, the innermost last
_state_modules: list[ModuleType] = []
_initialised: set[str] = set()


class ArgumentError(Exception):
    """The arguments do not fit the function."""


def _parameters(function: Any) -> tuple[tuple[str, ...], list[str], bool]:
    """Return the named parameters, the required ones, and whether any keyword is taken."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = getattr(function, "__code__", None)
    if code is None:
        return (), [], True
    required = code.co_varnames[: code.co_argcount - len(function.__defaults__ or ())]
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], list(required), bool(code.co_flags & 8)


def _invoke(function: Function, args: Any, kwargs: dict[str, Any]) -> Any:
    try:
        return function(*args, **kwargs)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next is None:  # its body never began
            raise ArgumentError(str(error)) from None
        raise


def find(kind: str, name: str) -> dict[str, Any]:
    """Describe a function, or say why its module did not load."""
    loader, family = loaders[kind], name.partition(".")[0]
    function = loader.own(name)
    if function is None:
        return {"reason": " ".join(loader.load(family))}
    outputters = getattr(function, "__globals__", {}).get("__outputter__", {})
    return {
        "doc": (function.__doc__ or "").strip(),
        "outputter": outputters.get(name.partition(".")[2]),
        "watch": f"{family}.mod_watch" in loader.functions,
    }


def names(kind: str) -> list[str]:
    """List the site's functions of a kind."""
    for refusal in loaders[kind].load():
        natron.ask("log", name=kind, level=30 if "failed to load" in refusal else 10, message=refusal)
    return list(loaders[kind].functions)


def call(kind: str, name: str, args: list[Any], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """Call a function. Return its result and its exit code."""
    context.pop("retcode", None)
    return _invoke(loaders[kind][name], args, kwargs), context.pop("retcode", 0)


def state(name: str, kwargs: dict[str, Any], low: dict[str, Any], saltenv: str) -> Any:
    """Call a state function or its mod_watch."""
    states, (family, _, short) = loaders["states"], name.partition(".")
    function = states[name]
    named, required, takes_any = _parameters(function)
    kwargs = {**{key: low[key] for key in named if key in low}, **kwargs}
    if short == "mod_watch":
        kwargs = {key: item for key, item in dict(kwargs, sfun=low["fun"]).items() if takes_any or key in named}
    for key in required:
        if key not in kwargs:
            raise ArgumentError(f"Missing parameter {key} for state {name}")
    for key in kwargs:
        if key not in named and not takes_any:
            raise ArgumentError(f"'{key}' is an invalid keyword argument for '{name}'")
    if len(sys.modules) != _seen["modules"]:
        _seen["modules"] = len(sys.modules)
        _state_modules[:] = [module for key, module in list(sys.modules.items()) if key.startswith("salt_site.states.")]
    for module in _state_modules:
        vars(module).update(__low__=low, __env__=saltenv)
    initialise = states.functions.get(f"{family}.mod_init")
    if initialise and family not in _initialised and initialise(low):
        _initialised.add(family)
    return function(**kwargs)


def collect_grains() -> list[Any]:
    """Call every grain function. One that fails is logged, and the others still count."""
    found: list[Any] = []
    for name in names("grains"):
        function = loaders["grains"][name]
        try:
            so_far = {}
            if "grains" in _parameters(function)[0]:
                so_far["grains"] = {key: item for part in (grains, *found) for key, item in part.items()}
            result = function(**so_far)
        except Exception as error:
            message, file, line = explain(error)
            natron.ask("log", name=name, level=40, message=f"a grain function failed: {file}:{line}: {message}")
            continue
        if isinstance(result, dict):
            found.append(result)
    return found


def render(path: str, source: str, variables: dict[str, Any], template: bool) -> Any:
    """Return what the run() of a #!py file returns."""
    module = ModuleType("salt_site_sls")
    vars(module).update(variables, salt=loaders["modules"], grains=grains, pillar=pillar, opts=opts)
    vars(module).update(__env__=variables["saltenv"], __sls__=variables.get("sls", ""))
    vars(module).setdefault("context", variables)
    execute(module, path, source, "modules")
    if not hasattr(module, "run"):
        raise ArgumentError(f"a Python {'template' if template else 'SLS'} must define run()")
    return module.run()


def _follow_opts() -> None:
    if _editions and _editions[-1] != _seen["edition"]:
        _seen["edition"], opts.stale = _editions[-1], True


def serve(op: str, arguments: dict[str, Any], generation: int, edition: int) -> bytearray:
    """Return the answer to one call from Natron."""
    if generation != _seen["generation"]:
        _seen.update(generation=generation, modules=0)
        natron_loader.reload()
    _editions.append(edition)
    _follow_opts()
    expire()
    try:
        return pack("return", value=globals()[op](**arguments))
    except ArgumentError as error:
        return pack("raise", message=str(error), arguments=True)
    except (Exception, SystemExit) as error:
        message, file, line = explain(error)
        if op != "render" and any(kind.__name__ == "SaltException" for kind in type(error).__mro__):
            message, file = str(error), ""
        return pack("raise", message=message, file=file, line=line)
    finally:
        expire()
        _editions.pop()
        _follow_opts()
