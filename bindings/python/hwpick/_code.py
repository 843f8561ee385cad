"""One number for the Python code behind an operation, as a build id is for compiled code.

The program's own modules count by their source, and so do those that they import. Another
installed package counts by its files' dates, which an upgrade changes. Code that has no file, as in
a notebook, counts by its bytecode and the globals that it names. Nothing is imported or called."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib.machinery
import importlib.util
import itertools
import os
import re
import sys
import types
from typing import Any, Iterable, Iterator, Mapping, NamedTuple

from hwpick import _native

_SCALARS = (type(None), bool, int, float, complex, str, bytes)
# Objects and modules. What lies beyond is not followed.
_MOST_FOLLOWED = 10_000
# Of one container, which is more likely to hold data than code.
_MOST_ITEMS = 64
_STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__)) + os.sep
# setuptools has a finder that acts when it is asked for these.
_FOUND_AT_A_COST = ("distutils", "pip")
_IMPORT = re.compile(
    rb"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n;#])*)",
    re.MULTILINE,
)


class Module(NamedTuple):
    name: str
    path: str

    @property
    def top(self) -> str:
        return self.name.partition(".")[0]

    @property
    def is_installed(self) -> bool:
        return not {"site-packages", "dist-packages"}.isdisjoint(self.path.split(os.sep))

    @property
    def is_standard(self) -> bool:
        return not self.is_installed and os.path.realpath(self.path).startswith(_STANDARD_LIBRARY)


def module_of(namespace: Mapping[str, Any]) -> Module | None:
    """None for one with no file."""
    spec, path = namespace.get("__spec__"), namespace.get("__file__")
    name = getattr(spec, "name", None) or namespace.get("__name__")
    if not isinstance(name, str) or not isinstance(path, str) or path.startswith("<"):
        return None
    return Module(name, path)


def _find(name: str) -> Iterator[Module]:
    """The module of that name and its packages, the same whether they are imported yet or not."""
    folders = None
    parts = name.split(".")
    for count in range(1, len(parts) + 1):
        spec = getattr(sys.modules.get(".".join(parts[:count])), "__dict__", {}).get("__spec__")
        with contextlib.suppress(Exception):  # A finder is anybody's code.
            if spec is None and count == 1:
                spec = None if parts[0] in _FOUND_AT_A_COST else importlib.util.find_spec(parts[0])
            elif spec is None:
                spec = importlib.machinery.PathFinder.find_spec(parts[count - 1], folders)
        if spec is None:
            return
        if spec.has_location and spec.origin:
            yield Module(".".join(parts[:count]), spec.origin)
        folders = list(spec.submodule_search_locations or ())
        if not folders:
            return


def _stamp(path: str) -> tuple[int, int]:
    """A module in an archive has the archive's."""
    while not os.path.exists(path) and os.path.dirname(path) != path:
        path = os.path.dirname(path)
    try:
        about = os.stat(path)
    except OSError:
        return 0, 0
    # Nix and OSTree give every file one date.
    return about.st_size, about.st_mtime_ns if about.st_mtime > 1 else about.st_ctime_ns


@functools.lru_cache(maxsize=_MOST_FOLLOWED)
def _parse(module: Module, changed: object) -> tuple[bytes, tuple[str, ...]]:
    with open(module.path, "rb") as file:
        source = file.read()
    package = module.name.split(".")[:None if module.path.endswith("__init__.py") else -1]
    imported = []
    for origin, listed in _IMPORT.findall(source):
        items = re.sub(rb"#.*|[()\\]", b"", listed).split(b",")
        names = [item.split()[0].decode(errors="replace") for item in items if item.strip()]
        rest = origin.lstrip(b".").decode()
        level = len(origin) - len(rest)
        base = package[:len(package) - level + 1] if level else []
        imported += [".".join(filter(None, [*base, rest, name])) for name in names]
    return hashlib.blake2b(source, digest_size=16).digest(), tuple(imported)


def _read(module: Module) -> tuple[object, tuple[str, ...]]:
    """What it is known by, and the names that it imports, in functions too."""
    if module.path.endswith(".py"):
        with contextlib.suppress(OSError):
            about = os.stat(module.path)
            return _parse(module, (about.st_size, about.st_mtime_ns, about.st_ctime_ns))
    return _stamp(module.path), ()


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _attributes(value: object) -> Mapping[str, Any]:
    """A proxy's __getattr__ is not asked."""
    try:
        found = object.__getattribute__(value, "__dict__")
    except Exception:
        return {}
    return found if isinstance(found, Mapping) else {}


class _Survey:
    def __init__(self, home: Module | None) -> None:
        self._digest = hashlib.blake2b(sys.version.encode(), digest_size=8)
        self._home = home
        self._modules = {home} if home else set()

    def _note(self, *values: object) -> None:
        self._digest.update(ascii(values).encode())

    def _is_own(self, module: Module) -> bool:
        if module.is_standard or module.top == __package__:
            return False
        return not module.is_installed or bool(self._home and module.top == self._home.top)

    def _meet(self, namespace: Mapping[str, Any]) -> Module | None:
        module = module_of(namespace)
        if module:
            self._modules.add(module)
        return module

    def _look_at_function(self, function: types.FunctionType) -> Iterator[object]:
        module = self._meet(function.__globals__)
        is_own = not module or self._is_own(module)
        yield from (function.__code__, vars(function).get("__wrapped__"))
        bound = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # It is empty.
                bound.append(cell.cell_contents)
        # A decorator's or a library's state may differ in every run.
        yield from bound if is_own else filter(callable, bound)
        for name in _names_in(function.__code__) if is_own else ():
            value = function.__globals__.get(name)
            # So may a module's variables, whose source counts in their place.
            if not module or callable(value) or isinstance(value, types.ModuleType):
                yield value
            if not module and name not in function.__globals__:
                self._modules.update(_find(name))  # Perhaps it is imported on first use.

    def _look_at_class(self, kind: type) -> Iterator[object]:
        namespace = _attributes(sys.modules.get(str(kind.__module__)))
        self._note(kind.__qualname__)
        module = self._meet(namespace)
        if not module and getattr(namespace.get("__spec__"), "origin", None) is None:
            yield from kind.__bases__
            yield from (value for name, value in list(vars(kind).items())
                        if callable(value) or not name.startswith("_"))

    def _look_at(self, value: Any) -> Iterable[object]:
        """Notes what is its own, and gives what else it leads to."""
        kind = type(value)
        if issubclass(kind, types.CodeType):
            self._note(value.co_code, value.co_names, getattr(value, "co_exceptiontable", b""))
            return tuple(value.co_consts)
        if issubclass(kind, types.FunctionType):
            return self._look_at_function(value)
        if kind is tuple:
            return tuple(value[:_MOST_ITEMS])
        if kind is frozenset and len(value) <= _MOST_ITEMS:
            return sorted((item for item in value if type(item) in _SCALARS), key=ascii)
        if kind in (list, dict):
            items = value.values() if kind is dict else value
            return list(filter(callable, itertools.islice(items, _MOST_ITEMS)))
        if issubclass(kind, types.ModuleType):
            self._meet(_attributes(value))
            return ()
        if issubclass(kind, type):
            return self._look_at_class(value)
        if issubclass(kind, functools.partial):
            return value.func, *value.args, *value.keywords.values()
        if kind in (types.MethodType, staticmethod, classmethod):
            return value.__func__, getattr(value, "__self__", None)
        if kind is property:
            return (value.fget,)
        if kind in (types.BuiltinFunctionType, types.MethodDescriptorType):
            self._note(value.__qualname__)
            return (getattr(value, "__self__", None),)
        if issubclass(kind, _native.Function):
            return (function for _, function in getattr(value, "_variants", ()))
        if kind.__name__ == "ufunc":
            self._note(value.__name__)
        return kind, *filter(callable, _attributes(value).values())

    def follow_objects(self, roots: Iterable[object]) -> None:
        waiting = list(roots)
        seen: dict[int, object] = {}  # Holding them keeps their ids apart.
        while waiting and len(seen) < _MOST_FOLLOWED:
            value = waiting.pop()
            if type(value) in _SCALARS:
                self._note(hex(value) if type(value) is int else value)
            elif id(value) not in seen:
                seen[id(value)] = value
                waiting.extend(self._look_at(value))

    def follow_imports(self) -> None:
        known: dict[str, object] = {}
        names: set[str] = set()
        waiting = sorted(self._modules)
        while waiting and len(known) < _MOST_FOLLOWED:
            module = waiting.pop()
            if module.path in known or module.is_standard:
                continue
            known[module.path], imported = (
                _read(module) if self._is_own(module) else (_stamp(module.path), (module.top,)))
            for name in imported:
                if name not in names:
                    names.add(name)
                    waiting.extend(_find(name))
        # Not by their paths, so that a program may be moved.
        self._note(sorted(map(ascii, known.values())))

    def number(self) -> int:
        return int.from_bytes(self._digest.digest(), "little") or 1


def code_id(functions: Iterable[object], home: Module | None) -> int:
    """Never 0. `home` is the module that declares the operation."""
    survey = _Survey(home)
    survey.follow_objects(functions)
    survey.follow_imports()
    return survey.number()
