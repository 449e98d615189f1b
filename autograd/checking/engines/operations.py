"""The operations that a learner's class has, and how to see them being called."""

import inspect
import operator
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import RLock, get_ident
from typing import Any, NamedTuple

from autograd.checking.calling import accepts
from autograd.value import Value

_OPERATORS = {"add": "+", "mul": "*", "sub": "-", "truediv": "/", "pow": "**"}
_SPELLINGS = {"ln": "log", "atan": "arctan", "abs": "__abs__", "neg": "__neg__", "div": "truediv"}
_STANDARD = "exp log sqrt sin cos tan arctan sinh cosh tanh sigmoid relu softplus erf log2 log10"
_STANDARD += " log1p __abs__ __neg__"
# Ours has none of these, or their definitions vary. Their own values give their slopes.
_OTHERS = "leakyrelu gelu elu selu silu swish mish softsign square reciprocal asin acos expm1"
_patching = RLock()


class Operation(NamedTuple):
    method: str
    notation: str
    theirs: Callable[..., Any]
    ours: Callable[..., Any] | None
    reflected: bool = False

    @property
    def arity(self) -> int:
        return self.notation.count("{}")

    @property
    def in_place(self) -> bool:
        return "=" in self.notation


def operations_of(kind: type) -> dict[str, Operation]:
    """By method. One with an unknown name is never called, since it might draw, save or train."""
    found = []
    for name, symbol in _OPERATORS.items():
        plain, in_place = getattr(operator, name), getattr(operator, f"i{name}")
        found.append(Operation(f"__{name}__", f"{{}} {symbol} {{}}", plain, plain))
        found.append(Operation(f"__r{name}__", f"{{}} {symbol} {{}}", plain, plain, True))
        found.append(Operation(f"__i{name}__", f"{{}} {symbol}= {{}}", in_place, plain))
    found.append(Operation("__neg__", "-{}", operator.neg, operator.neg))
    found.append(Operation("__abs__", "abs({})", abs, abs))
    for method in public_methods(kind):
        name = method.lower().replace("y_r", "yr")  # LeakyReLU or leaky_relu
        name, call = _SPELLINGS.get(name, name), partial(_call, method)
        if name in _OPERATORS and accepts(getattr(kind, method), 2):
            found.append(Operation(method, f"{{}}.{method}({{}})", call, getattr(operator, name)))
        elif name in f"{_STANDARD} {_OTHERS}".split() and accepts(getattr(kind, method), 1):
            ours = getattr(Value, name, None) if name in _STANDARD.split() else None
            found.append(Operation(method, f"{{}}.{method}()", call, ours))
    return {op.method: op for op in found if op.method in dir(kind)}


def public_methods(kind: type) -> list[str]:
    names = [name for name in dir(kind) if not name.startswith("_")]
    return [name for name in names if inspect.isroutine(getattr(kind, name, None))]


def _call(method: str, value: Any, *others: Any) -> Any:
    return getattr(value, method)(*others)


@contextmanager
def watching(
    kind: type, operations: dict[str, Operation], tell: Callable[[Operation, Any, Any, int], None]
) -> Iterator[None]:
    """Within the block, `tell` gets each call's operation, operands, result and depth.

    This shows that a class's `-` is made of its `+` and `*` without reading its private fields.
    A call that raises has the result None. The class gets its own methods back afterwards.
    """
    depth, thread = 0, get_ident()

    def watched(op: Operation, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*operands: Any, **options: Any) -> Any:
            nonlocal depth
            if get_ident() != thread or options or len(operands) != op.arity:
                return method(*operands, **options)
            depth, result = depth + 1, None
            try:
                result = method(*operands)
                return result
            finally:
                depth -= 1
                tell(op, operands[::-1] if op.reflected else operands, result, depth)

        return call

    with _patching, ExitStack() as restore:
        for name, op in operations.items():
            home = next(base for base in kind.__mro__ if name in vars(base))
            own = vars(home)[name]
            with suppress(TypeError):  # a class that is written in C cannot be watched
                setattr(home, name, watched(op, getattr(kind, name)))
                restore.callback(setattr, home, name, own)
        yield
