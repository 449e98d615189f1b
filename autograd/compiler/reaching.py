"""Finding the state that a function can read, through closures and the names in its code.

A global or an attribute counts only if some code on the way names it, so a list of losses that a
model merely carries does not. Values are not entered: a program reads their numbers afresh.
"""

import dis
import pickle
import random
import sys
import sysconfig
import threading
from array import array as PackedArray
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from io import IOBase
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    NoneType,
)
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.data import is_data
from autograd.op import Op
from autograd.value import Value

_ABSENT = object()
_PLAIN = {float, int, bool, str, bytes, NoneType, Value}
_LIBRARIES = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
_IMPLIED = {"__call__", "__getitem__", "__getattr__", "__iter__", "__wrapped__", "forward"}
# Code that names one of these may read any attribute without naming it.
_BY_ANY_NAME = {"getattr", "vars", "__dict__", "attrgetter", "asdict", "astuple"}
_ANY, _ANY_WITH_VALUES = "*", "*values"  # stand for those, and for a call of `parameters`
_WRAPPERS = (MethodType, BuiltinMethodType, partial, property, staticmethod, classmethod)
_WRAPPED = ("__self__", "__func__", "func", "args", "keywords", "fget")


class Place(NamedTuple):
    """Somewhere that holds one thing: a variable, an attribute, or a generator's state."""

    path: str
    read: Callable[[], Any]
    write: Callable[[Any], Any]
    saved: Any


class Store(NamedTuple):
    """A list, dict, set, deque or array of objects. `view` always shows what it holds now."""

    path: str
    view: Any
    refill: Callable[[], Any]
    saved: list[Any]


class Reach:
    def __init__(self, roots: Iterable[Any], ignore: Iterable[Any]) -> None:
        self.places: list[Place] = []
        self.arrays: list[Place] = []
        self.generators: list[Place] = []
        self.stores: list[Store] = []
        self.opaque: str | None = None
        self._seen = {id(x): x for x in ignore}
        self.names = set(_IMPLIED)
        self._waiting: dict[str, list[list[Callable[[], Any]]]] = defaultdict(list)
        self._pending = deque((x, getattr(x, "__name__", type(x).__name__)) for x in roots)
        if threading.active_count() == 1:  # any library may draw from these, but so may a thread
            self._pending += (random.random, "random"), (np.random.rand, "np.random")
            self._pending.append((sys.modules.get("torch"), "torch"))
        while self._pending:
            thing, path = self._pending.popleft()
            if type(thing) not in _PLAIN and id(thing) not in self._seen:
                self._seen[id(thing)] = thing
                self._enter(thing, path)

    def _enter(self, thing: Any, path: str) -> None:
        if isinstance(thing, (Value, np.generic, IOBase)):
            return
        if isinstance(thing, Iterator):
            self.opaque = self.opaque or path
        elif state := _generator_state(thing):
            self.generators.append(Place(path, *state, state[0]()))
        elif isinstance(thing, FunctionType):
            self._enter_function(thing)
        elif isinstance(thing, Op):
            self._follow((thing.value, *thing.derivatives), path)
        elif _home(thing) == "torch" and isinstance(thing, (ModuleType, BuiltinMethodType)):
            self._follow([sys.modules["torch"].default_generator], "torch")
        elif isinstance(thing, _WRAPPERS):
            self._follow([getattr(thing, name, None) for name in _WRAPPED], path)
        elif isinstance(thing, (PackedArray, bytearray)) or (
            hasattr(type(thing), "__array__") and hasattr(type(thing), "shape")
        ):
            self._enter_array(thing, path)
        elif isinstance(thing, (type, ModuleType)):
            self._enter_namespace(thing)
        elif _home(thing) == "autograd":  # a compiled function's programs are no one's state
            self._follow([getattr(thing, "__wrapped__", None)], path)
        else:
            self._enter_container(thing, path)
            self._enter_instance(thing, path)

    def _enter_function(self, function: FunctionType) -> None:
        code, name = function.__code__, function.__name__
        if _home(function) != "autograd":
            self._learn(_names_in(code), by_user := not _is_library(function))
            if by_user:
                self._enter_globals(code, function.__globals__)
        for variable, cell in zip(code.co_freevars, function.__closure__ or ()):
            access = cell, "cell_contents"
            self._place(variable, partial(_or_absent, getattr, *access), partial(setattr, *access))
        self._follow((function.__defaults__, function.__kwdefaults__), name)
        self._attributes(vars(function), name)

    def _enter_globals(self, code: CodeType, variables: dict[str, Any]) -> None:
        """`model.loss` names no global, though a loop may well have one called `loss`."""
        named = _operands(code, "_GLOBAL") | _operands(code, "LOAD_NAME")
        for name in list(variables) if named & {"globals", "eval"} else named & variables.keys():
            if not name.startswith("__"):
                self._place(name, *_entry(variables, name))
        self._follow([sys.modules.get(name) for name in _operands(code, "IMPORT_NAME")], "")

    def _enter_namespace(self, owner: type | ModuleType) -> None:
        """A class or a module. A library's holds no settings, but may lead to a generator."""
        members, is_library = vars(owner), _is_library(owner)
        for name, member in list(members.items()):
            path = f"{owner.__name__}.{name}"
            if not is_library:
                access = partial(members.get, name, _ABSENT), partial(setattr, owner, name)
                self._attribute(name, path, *access)
            elif isinstance(member, (ModuleType, *_WRAPPERS)) or (
                isinstance(member, FunctionType) and isinstance(owner, type)
            ):
                self._if_named([name], partial(self._follow, [member], path))
        self._follow(getattr(owner, "__bases__", ()) if isinstance(owner, type) else (), "")

    def _enter_instance(self, thing: Any, path: str) -> None:
        kind = type(thing)
        if kind.__module__ != "builtins":
            self._attributes(getattr(thing, "__dict__", {}), path)
            self._follow([kind], path)
        for base in kind.__mro__:
            for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
                if isinstance(slot, MemberDescriptorType):
                    access = partial(_or_absent, slot.__get__, thing), partial(_fill, slot, thing)
                    self._attribute(name, f"{path}.{name}", *access)

    def _attributes(self, members: dict[str, Any], path: str) -> None:
        names = list(members)  # a new one may hide the class's
        self.stores.append(Store(path, members.keys(), partial(_keep, members, names), names))
        for name in names:
            self._attribute(name, f"{path}.{name}", *_entry(members, name))

    def _attribute(
        self, name: str, path: str, read: Callable[[], Any], write: Callable[[Any], Any]
    ) -> None:
        def watch() -> None:
            if name in self.names or _ANY in self.names or not _is_record(read()):
                self._place(path, read, write)
            else:
                self._if_named([name, _ANY], watch)

        self._if_named([name] if name.startswith("__") else [name, _ANY, _ANY_WITH_VALUES], watch)

    def _enter_container(self, thing: Any, path: str) -> None:
        if isinstance(thing, (tuple, frozenset)):
            self._follow(thing, path)
        elif isinstance(thing, dict):
            refill = partial(_refill, thing, thing.update, dict(thing))
            self._store(path, thing.keys(), refill)
            self._store(path, thing.values(), refill)
        elif isinstance(thing, (list, deque, set)):
            fill = thing.update if isinstance(thing, set) else thing.extend
            self._store(path, thing, partial(_refill, thing, fill, list(thing)))

    def _enter_array(self, array: Any, path: str) -> None:
        """NumPy's, Python's, pandas' or a tensor. Only NumPy's can be put back."""
        source = array.detach() if hasattr(array, "detach") else array  # it shares the numbers
        saved = np.array(source)

        def read() -> bytes:
            return np.asarray(source).tobytes()

        def put_back(*_: Any) -> None:
            if isinstance(array, np.ndarray):
                array[...] = saved

        if saved.dtype == object:
            self._store(path, _Flat(array), put_back)
        else:
            self.arrays.append(Place(path, read, put_back, saved.tobytes()))

    def _learn(self, names: set[str], by_user: bool) -> None:
        if by_user and names & _BY_ANY_NAME:
            names.add(_ANY)
        if by_user and "parameters" in names:
            names.add(_ANY_WITH_VALUES)
        self.names |= names
        for name in sorted(names & self._waiting.keys()):
            for undone in self._waiting.pop(name):
                while undone:
                    undone.pop()()

    def _if_named(self, names: list[str], action: Callable[[], Any]) -> None:
        """Do it once, as soon as some code is found to use any of these."""
        if not self.names.isdisjoint(names):
            action()
            return
        undone = [action]
        for name in names:
            self._waiting[name].append(undone)

    def _place(self, path: str, read: Callable[[], Any], write: Callable[[Any], Any]) -> None:
        self.places.append(Place(path, read, write, content := read()))
        self._pending.append((content, path))

    def _store(self, path: str, view: Any, refill: Callable[[], Any]) -> None:
        self.stores.append(Store(path, view, refill, contents := list(view)))
        self._follow(contents, path)

    def _follow(self, things: Any, path: str) -> None:
        if not _PLAIN.issuperset(map(type, things)):
            self._pending += [(thing, path) for thing in things]


class _Flat:
    """The cells of an array of objects, as a view."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __len__(self) -> int:
        return int(np.size(self.array))

    def __iter__(self) -> Iterator[Any]:
        yield from np.asarray(self.array).flat


def _generator_state(thing: Any) -> tuple[Callable[[], Any], Callable[[Any], Any]] | None:
    """How to read a random generator's state, in a form that compares with ==, and to set it."""
    read: Callable[[], Any]
    write: Callable[[Any], Any]
    if isinstance(thing, random.SystemRandom):
        return object, lambda _: None  # it has no state, so it always counts as drawn from
    if isinstance(thing, random.Random):
        return thing.getstate, thing.setstate
    if isinstance(thing, np.random.Generator):
        thing = thing.bit_generator
        read, write = partial(getattr, thing, "state"), partial(setattr, thing, "state")
    elif isinstance(thing, np.random.RandomState):
        read, write = partial(thing.get_state, legacy=False), thing.set_state
    elif _home(thing) == "torch" and type(thing).__name__ == "Generator":
        tensor = sys.modules["torch"].from_numpy
        read, write = (
            lambda: thing.get_state().numpy(),
            lambda state: thing.set_state(tensor(state)),
        )
    else:
        return None
    return lambda: pickle.dumps(read()), lambda saved: write(pickle.loads(saved))


def _names_in(code: CodeType) -> set[str]:
    inner = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)


@lru_cache(maxsize=4096)
def _operands(code: CodeType, kind: str) -> frozenset[str]:
    """The names that are used by bytecode instructions of this kind."""
    own = frozenset(x.argval for x in dis.get_instructions(code) if x.opname.endswith(kind))
    return own.union(*[_operands(x, kind) for x in code.co_consts if isinstance(x, CodeType)])


def _module(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    named = isinstance(thing, (type, FunctionType, BuiltinMethodType))
    return str((thing if named else type(thing)).__module__)


def _home(thing: Any) -> str:
    return _module(thing).partition(".")[0]


def _is_library(thing: Any) -> bool:
    file = getattr(sys.modules.get(_module(thing)), "__file__", None) or ""
    home = _home(thing)
    built_in = not file and home in sys.stdlib_module_names
    return built_in or home in ("autograd", "nn") or file.startswith(_LIBRARIES)


def _is_record(thing: Any) -> bool:
    """A count of steps, say, or a list of losses. What is None or empty may yet get Values."""
    is_empty = thing is None or (isinstance(thing, (list, tuple, dict)) and not thing)
    return not is_empty and is_data([thing])


def _entry(members: dict[str, Any], key: str) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
    return partial(members.get, key, _ABSENT), partial(members.__setitem__, key)


def _or_absent(read: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return read(*arguments)
    except (AttributeError, ValueError):  # an empty slot or cell
        return _ABSENT


def _fill(slot: Any, owner: Any, content: Any) -> None:
    slot.__delete__(owner) if content is _ABSENT else slot.__set__(owner, content)


def _keep(members: dict[str, Any], names: list[str]) -> None:
    for name in members.keys() - names:
        del members[name]


def _refill(container: Any, fill: Callable[[Any], None], contents: Any) -> None:
    container.clear()
    fill(contents)
