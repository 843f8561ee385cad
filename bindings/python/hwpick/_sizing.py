"""Works out, once, where in a call the arguments of its size function are."""

from __future__ import annotations

import inspect
import re
from inspect import Parameter
from typing import Any, Callable, Sequence

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_KEYWORD = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)

# A position or -1, a keyword or None, and then the default if there is one.
Place = tuple[Any, ...]


def _parameters(function: Callable[..., object]) -> list[Parameter] | None:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # Some built-in functions have no signature.
        return None


def dim_kinds(dims: str | None) -> list[str]:
    """"size", "category" or "real" for each dimension of a declaration."""
    parts = re.sub(r"\{[^}]*\}", "{}", dims).split(",") if dims else []
    return ["category" if "{" in part else "real" if ":" in part else "size" for part in parts]


def requires_keyword(function: Callable[..., object], name: str) -> bool:
    return any(parameter.name == name and parameter.kind is Parameter.KEYWORD_ONLY
               and parameter.default is Parameter.empty
               for parameter in _parameters(function) or ())


def _place(parameter: Parameter, position: int) -> Place:
    place = (position if parameter.kind in _POSITIONAL else -1,
             parameter.name if parameter.kind in _KEYWORD else None)
    return place if parameter.default is Parameter.empty else (*place, parameter.default)


def _starts_with_self(parameters: Sequence[Parameter]) -> bool:
    return bool(parameters) and parameters[0].name in ("self", "cls")


def places_of(
    function: Callable[..., object], size: Callable[..., object], of: Sequence[str] | None
) -> tuple[Place, ...]:
    """The parameters that `of` names; else the first ones, as many as `size` takes."""
    parameters = _parameters(function) or []
    if of is not None:
        named = {parameter.name: _place(parameter, position)
                 for position, parameter in enumerate(parameters)
                 if parameter.kind in _POSITIONAL + _KEYWORD}
        for name in of:
            if name not in named:
                raise TypeError(f"there is no parameter {name!r} to take the size of; "
                                f"there are: {', '.join(named) or 'none'}")
        return tuple(named[name] for name in of)

    taken = [parameter for parameter in _parameters(size) or ()
             if parameter.kind in _POSITIONAL and parameter.default is Parameter.empty]
    wanted = len(taken) or 1
    places = []
    for position, parameter in enumerate(parameters):
        if parameter.kind is Parameter.VAR_POSITIONAL:
            places += [(position + extra, None) for extra in range(wanted)]
        elif parameter.kind is not Parameter.VAR_KEYWORD:
            places.append(_place(parameter, position))
    if _parameters(function) is None:
        places = [(position, None) for position in range(wanted)]
    if len(places) < wanted:
        raise TypeError(f"the size function takes {wanted} of the arguments, and there are only "
                        f"{len(places)}; dims=() declares an operation with no size")
    # The self of a built-in method, such as str.__len__, is not the decorated method's.
    wants_self = _starts_with_self(taken) and taken[0].kind is not Parameter.POSITIONAL_ONLY
    skipped = len(places) > wanted and _starts_with_self(parameters) and not wants_self
    return tuple(places[skipped:skipped + wanted])
