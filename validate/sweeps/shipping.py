"""Making a worker process run the user's code as it is in this process, now.

Pickle sends a module's function by name, and a worker that lives on would keep its old import. So
at each sweep a worker imports the user's modules afresh, and compares their fingerprint with ours.
If it differs (say after ``cfg.G = 3``, or an edit that was not reloaded), or the worker lacks the
files, the code is sent again by value: with its bytecode and its variables.
"""

import importlib.machinery
import io
import os
import pickle
import random
import sys
import threading
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache, partial
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from exactlearn_core.errors import InputError
from validate.sweeps.fingerprints import GENERATORS, fingerprint
from validate.sweeps.user_code import users_modules, without_dunders

_THIS_IMPORT = uuid.uuid4()
_CACHED_FUNCTION = type(lru_cache(abs))
# Unseeded generators must differ between workers, or these would all draw the same numbers.
_fingerprint = partial(fingerprint, ignored=GENERATORS)
_LOCK = threading.Lock()  # a Dask worker runs cells in several threads
_verdicts: dict[uuid.UUID, bool] = {}  # in a worker, of `_is_faithful`
_load_once = lru_cache(maxsize=1)(pickle.loads)


class Parcel(NamedTuple):
    """A function with its `definitions`: the user's code that it and the cells lead to."""

    name: uuid.UUID
    sender: tuple[uuid.UUID, int]
    content: bytes
    fingerprint: bytes | None  # None if the code is sent by value
    surroundings: tuple[str, list[str], dict[str, str]] | None


def wrap(function: Any, definitions: list[Any], *, by_value: bool, is_local: bool) -> Parcel:
    """`is_local` workers also take this process's folder, import path and environment."""
    modules = users_modules()
    with ExitStack() as stack, io.BytesIO() as file:
        for name in (
            modules.keys() - cloudpickle.list_registry_pickle_by_value() if by_value else ()
        ):
            cloudpickle.register_pickle_by_value(modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, modules[name])
        try:
            _CodePickler(file, modules, by_value).dump((function, definitions))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"the function and the variables that it uses cannot be sent to the workers "
                f"({error}); create that object inside the function, or use n_jobs=1"
            ) from error
        content = file.getvalue()
    expected = None if by_value else _fingerprint(definitions)
    surroundings = (os.getcwd(), sys.path, dict(os.environ)) if is_local else None  # noqa: PTH109
    return Parcel(uuid.uuid4(), (_THIS_IMPORT, os.getpid()), content, expected, surroundings)


def unwrap(parcel: Parcel) -> tuple[Any, list[Any]] | None:
    """The function and its definitions, or None if this worker's files give other code."""
    with _LOCK:
        if not _is_faithful(parcel):
            return None
        # By value, a second load would reset the modules' variables under cells that still run.
        load = pickle.loads if parcel.fingerprint else _load_once
        function, definitions = load(parcel.content)
    return function, definitions


def dumps(value: Any, definitions: list[Any]) -> bytes:
    """Pickle a parameter or a result, with each of the `definitions` as its place in the list.

    Were a class to come back by value, cloudpickle would overwrite the methods of the original.
    """
    places = {id(definition): place for place, definition in enumerate(definitions)}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: Any) -> int | None:
            return places.get(id(part))

    Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


def loads(content: bytes, definitions: list[Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return definitions[place]

    return Unpickler(io.BytesIO(content)).load()


def _is_faithful(parcel: Parcel) -> bool:
    if parcel.name not in _verdicts:
        _load_once.cache_clear()
        if parcel.sender != (_THIS_IMPORT, os.getpid()):
            _start_afresh(parcel)
        try:
            found = parcel.fingerprint and _fingerprint(pickle.loads(parcel.content)[1])
            _verdicts[parcel.name] = found == parcel.fingerprint
        except Exception:  # a file may be missing here, or halfway through an edit
            _verdicts[parcel.name] = False
    return _verdicts[parcel.name]


def _start_afresh(parcel: Parcel) -> None:
    if parcel.surroundings:
        folder, sys.path[:], environment = parcel.surroundings
        os.chdir(folder)
        for name in os.environ.keys() - environment.keys():
            if not name.endswith("_THREADS"):  # joblib's limits for this worker
                del os.environ[name]
        os.environ.update(environment)
    for name in users_modules():
        del sys.modules[name]
    importlib.invalidate_caches()


class _CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """What it sends by value is laid over the worker's own import of the same module."""

    def __init__(self, file: io.BytesIO, modules: dict[str, ModuleType], by_value: bool) -> None:
        super().__init__(file)
        self._modules = modules if by_value else {}
        self._unsendable: dict[int, tuple[_Call, str]] = {
            id(value): (_import_of(module), name)
            for module in self._modules.values()
            for name, value in without_dunders(vars(module)).items()
            if isinstance(value, GENERATORS) or _is_handle(value)
        }
        for library in (random, np.random):  # each has a hidden generator behind its functions
            draw = _Call(getattr, library, "random")
            self._unsendable[id(vars(library)["random"].__self__)] = draw, "__self__"
        # Left alone, cloudpickle would give a function globals that its module does not share.
        for module in modules.values():
            self.globals_ref[id(vars(module))] = _Call(vars, _import_of(module))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and self._modules.get(value.__name__) is value:
            members = without_dunders(vars(value)).items()
            state = {name: member for name, member in members if id(member) not in self._unsendable}
            return _module, (value.__name__, value.__package__), state
        if self._modules and isinstance(value, _CACHED_FUNCTION):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if id(value) in self._unsendable:  # the worker's import has made its own
            return getattr, self._unsendable[id(value)]
        return super().reducer_override(value)


def _is_handle(value: Any) -> bool:
    """Whether it is a lock, an open file, a connection or the like, which no pickle can hold."""
    try:
        is_known = callable(value) or type(value) in cloudpickle.Pickler.dispatch_table
        if isinstance(value, io.IOBase) or not is_known:
            value.__reduce_ex__(4)
    except TypeError:
        return True
    return False


class _Call:
    """Is unpickled as the result of a call."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._recipe = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe


def _import_of(module: ModuleType) -> _Call:
    return _Call(_module, module.__name__, module.__package__)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _module(name: str, package: str | None) -> ModuleType:
    try:
        return importlib.import_module(name)
    except Exception:  # the worker lacks the file, or cannot run it
        spec = importlib.machinery.ModuleSpec(name, None)
        spec.has_location = True  # so that the next sweep drops it
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(__spec__=spec, __package__=package, __file__=f"{name}.py", __path__=[])
        return module
