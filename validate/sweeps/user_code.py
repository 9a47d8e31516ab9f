"""Telling the user's code, which may change at any time, from installed libraries."""

import dis
import importlib.util
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from exactlearn_core.sources import is_ours

_STANDARD_LIBRARY = Path(dis.__file__).parent


def is_users(namespace: Mapping[str, Any]) -> bool:
    """Whether these are the globals of a script, a notebook or a module that is not installed.

    An editable install counts as the user's, since its files lie outside the folder of libraries.
    """
    name = str(namespace.get("__name__"))
    if name == "__main__":
        return True
    if isinstance(file := namespace.get("__file__"), str):
        return _is_users_file(file)
    if folders := list(namespace.get("__path__") or ()):  # a package without __init__.py
        return _is_users_file(str(Path(folders[0], "__init__.py")))
    package = name.rpartition(".")[0]
    return is_users(globals_of(package)) if package else name not in sys.stdlib_module_names


def globals_of(module_name: Any) -> Mapping[str, Any]:
    module = sys.modules.get(module_name)
    return vars(module) if isinstance(module, ModuleType) else {"__name__": module_name}


def users_modules() -> dict[str, ModuleType]:
    """The user's modules that have been imported from files. The main script is not one."""
    return {
        name: module
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType and name not in ("__main__", "__mp_main__")
        if getattr(spec := vars(module).get("__spec__"), "name", None) == name
        if spec and (spec.has_location or spec.submodule_search_locations)
        if is_users(vars(module))
    }


def used_by(function: FunctionType) -> dict[str, Any]:
    """The global variables that `function` names, and the user's modules that it imports."""
    namespace = function.__globals__
    used: dict[str, Any] = {}
    steps = [step for step in _instructions(function.__code__) if step.opname != "EXTENDED_ARG"]
    for place, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            if step.argval in ("globals", "eval", "exec"):  # it could read any variable
                used |= without_dunders(namespace)
            if step.argval in namespace:
                used[step.argval] = namespace[step.argval]
        elif step.opname == "IMPORT_NAME":
            level, names = steps[place - 2].argval, steps[place - 1].argval
            with suppress(Exception):  # the function may never reach this import
                if level or _finds_users_module(step.argval.partition(".")[0]):
                    used[f"import {place}"] = __import__(step.argval, namespace, None, names, level)
    return used


def without_dunders(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The members of a module or class, less Python's own records such as ``__file__``."""
    members = dict(namespace).items()
    return {name: value for name, value in members if not name.startswith("__") or callable(value)}


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _finds_users_module(name: str) -> bool:
    if name in sys.modules:
        return is_users(globals_of(name))
    spec = importlib.util.find_spec(name)
    return spec is not None and (spec.origin is None or _is_users_file(spec.origin))


@cache
def _is_users_file(file: str) -> bool:
    path = Path(file)
    is_python = path.suffix == ".py" and not is_ours(file)
    return is_python and not any(map(_holds_libraries, path.parents))


@cache
def _holds_libraries(folder: Path) -> bool:
    if folder == _STANDARD_LIBRARY or folder.name in ("site-packages", "dist-packages"):
        return True
    return any(folder.glob("*.dist-info/RECORD"))  # made by pip install --target
