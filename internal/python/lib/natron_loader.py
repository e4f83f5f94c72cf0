"""Loads the site's modules, and gives them their globals."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, MutableMapping
from types import ModuleType

from natron_wire import decode, natron

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Function = Callable[..., Any]
    Data = MutableMapping[str, Any]
    Table = Mapping[str, Any]
else:
    Data, Table = MutableMapping, Mapping


class Fetched(Data):
    """The grains, pillar or opts of the current call, fetched when they are read."""

    def __init__(self, name: str) -> None:
        self.name, self.stale = name, True
        self._data: dict[str, Any] = {}

    def value(self) -> dict[str, Any]:
        if self.stale:
            encoded = natron.ask("data", name=self.name)
            if encoded is not None:
                self._data = decode(encoded)[0]
            self.stale = False
        return self._data

    def __getitem__(self, key: str) -> Any:
        if self is opts and key in ("grains", "pillar"):
            return (grains if key == "grains" else pillar).value()
        if self is grains and self.stale and not self._data:  # some grains are slow to collect
            grain, found = natron.ask("grain", name=key)
            if not found:
                raise KeyError(key)
            return grain
        return self.value()[key]

    def __setitem__(self, key: str, item: Any) -> None:
        self.value()[key] = item

    def __delitem__(self, key: str) -> None:
        del self.value()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.value())

    def __len__(self) -> int:
        return len(self.value())

    def __repr__(self) -> str:
        return repr(self.value())

    def __reduce__(self) -> Any:  # a copy is a plain dict
        return dict, (self.value(),)

    def copy(self) -> dict[str, Any]:
        return dict(self.value())


grains, pillar, opts = Fetched("grains"), Fetched("pillar"), Fetched("opts")
context: dict[str, Any] = {}


def expire() -> None:
    """Note that Natron has run, and may have other grains or pillar now."""
    grains.stale = pillar.stale = True


def call(name: str, *args: Any, **kwargs: Any) -> Any:
    """Call one of Natron's functions."""
    return _remote("call", name)(*args, **kwargs)


def _remote(op: str, name: str) -> Function:
    def function(*args: Any, **kwargs: Any) -> Any:
        kwargs = {key: item for key, item in kwargs.items() if not key.startswith("__")}
        try:
            return natron.ask(op, name=name, args=args, kwargs=kwargs, test=op == "state" and opts["test"])
        finally:
            expire()

    function.__name__ = name.partition(".")[2]
    return function


def explain(error: BaseException) -> tuple[str, str, int]:
    """Return an exception's message, and the last file and line of the site's that it passed."""
    file, line, trace = "", 0, error.__traceback__
    while trace:
        if "__salt__" in trace.tb_frame.f_globals:
            file, line = trace.tb_frame.f_code.co_filename, trace.tb_lineno
        trace = trace.tb_next
    if isinstance(error, SyntaxError) and not file:
        return f"SyntaxError: {error.msg}", error.filename or "", error.lineno or 0
    return f"{type(error).__name__}: {error}", file, line


def execute(module: ModuleType, path: str, source: bytes | str, kind: str) -> None:
    """Run a file of the site's as a module."""
    vars(module).update(
        __file__=path,
        __salt__=loaders["runners" if kind == "runners" else "modules"],
        __utils__=loaders["utils"],
        __states__=loaders["states"],
        __grains__=grains,
        __pillar__=pillar,
        __opts__=opts,
        __context__=context,
    )
    loaders["utils"].files()
    code = compile(source, path, "exec", dont_inherit=True)
    if "logging" in code.co_names:
        import salt.log  # noqa: F401
    exec(code, vars(module))


class Loader(Table):
    """The functions of one kind, by name: the site's, then Natron's."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.reset()

    def reset(self) -> None:
        self._files: list[tuple[str, str, list[str]]] | None = None
        self._loaded: set[str] = set()
        self._builtin: dict[str, Function] = {}
        self.functions: dict[str, Function] = {}
        self.refusals: dict[str, str] = {}  # why a module did not load, by its name

    def files(self) -> list[tuple[str, str, list[str]]]:
        if self._files is None:
            folders, self._files = natron.ask("modules", name=self.kind)
            if self.kind == "utils":
                sys.path += [folder for folder in folders if folder not in sys.path]
                sys.path_importer_cache.clear()
        return self._files or []

    def load(self, family: str | None = None) -> list[str]:
        """Load the modules that may be a family, or all. Return why some did not load."""
        names = []
        for name, path, families in self.files():
            if family is None or family in families:
                names.append(name)
                if name not in self._loaded:
                    self._loaded.add(name)
                    self._load_file(name, path)
        return [self.refusals[name] for name in names if name in self.refusals]

    def _load_file(self, name: str, path: str) -> None:
        module = ModuleType(f"salt_site.{self.kind}.{name}")
        self._package("salt_site", None)
        self._package(f"salt_site.{self.kind}", os.path.dirname(path))
        if path.endswith("/__init__.py"):
            module.__path__ = [os.path.dirname(path)]
        sys.modules[module.__name__] = module
        try:
            with open(path, "rb") as file:
                execute(module, path, file.read(), self.kind)
            if "__init__" in vars(module):
                vars(module)["__init__"](opts)
            verdict = vars(module).get("__virtual__", lambda: True)()
        except (Exception, SystemExit) as error:
            message, where, line = explain(error)
            self.refusals[name] = f"'{name}' failed to load: {where or path}:{line}: {message}"
            return
        verdict, reason = (*verdict, None)[:2] if isinstance(verdict, tuple) else (verdict, None)
        if not verdict:
            self.refusals[name] = f"'{name}' __virtual__ returned False" + (f": {reason}" if reason else "")
            return
        own = getattr(module, "__virtualname__", name) if hasattr(module, "__virtual__") else name
        for family in (verdict if isinstance(verdict, str) else own, *getattr(module, "__virtual_aliases__", ())):
            self._register(family, module)

    @staticmethod
    def _package(name: str, folder: str | None) -> None:
        if name not in sys.modules:
            sys.modules[name] = ModuleType(name)
            sys.modules[name].__path__ = [folder] if folder else []

    def _register(self, family: str, module: ModuleType) -> None:
        aliases = getattr(module, "__func_alias__", {})
        for name in getattr(module, "__load__", sorted(vars(module))):
            function = getattr(module, name)
            imported = not (getattr(function, "__module__", None) or "").startswith("salt_site.")
            if name.startswith("_") or not callable(function):
                continue
            if self.kind == "utils" or not (isinstance(function, type) or imported and not hasattr(function, "func")):
                self.functions.setdefault(f"{family}.{aliases.get(name, name)}", function)

    def own(self, name: str) -> Function | None:
        """Return the site's function of a name."""
        if name not in self.functions:
            self.load(name.partition(".")[0])
        return self.functions.get(name)

    def __getitem__(self, name: str) -> Function:
        function = self.own(name) or self._builtin.get(name) or self._find_builtin(name)
        if function is None:
            raise KeyError(" ".join([name, *self.load(name.partition(".")[0])]))
        if name not in self.functions:
            self._builtin[name] = function
        return function

    def _find_builtin(self, name: str) -> Function | None:
        if self.kind == "utils":
            import salt.utils

            family, _, function = name.partition(".")
            return getattr(getattr(salt.utils, family, None), function, None)
        if self.kind == "states":
            return _remote("state", name) if natron.ask("state exists", name=name) else None
        return _remote("call", name) if natron.ask("exists", name=name) else None

    def __getattr__(self, family: str) -> Any:  # salt.cmd.run(...)
        if family.startswith("_"):
            raise AttributeError(family)
        return type(family, (), {"__getattr__": lambda _, name: self[f"{family}.{name}"]})()

    def __iter__(self) -> Iterator[str]:
        self.load()
        return iter(natron.ask("names") if self.kind in ("modules", "runners") else self.functions)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True


loaders = {kind: Loader(kind) for kind in ("modules", "states", "grains", "utils", "runners", "pillar", "returners")}


def reload() -> None:
    """Forget the site's modules, so that they load afresh."""
    roots = tuple(os.path.dirname(path) + "/" for _, path, _ in loaders["utils"]._files or ())
    for name, module in list(sys.modules.items()):
        if name.startswith("salt_site") or (getattr(module, "__file__", None) or "").startswith(roots):
            del sys.modules[name]
    sys.path_importer_cache.clear()
    for loader in loaders.values():
        loader.reset()
