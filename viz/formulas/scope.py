"""What each name in a formula stands for."""

import math
from collections.abc import Mapping
from typing import Any

from autograd import Value, ops
from autograd.passes.symbols import Symbol
from viz.formulas.functions import function_called
from viz.formulas.names import loosely
from viz.formulas.statements import Statement
from viz.formulas.tokens import Token


class Scope:
    """Inputs, named nodes and the user's functions. If `in_symbols`, an input needs no number."""

    def __init__(self, given: Mapping[str, float], in_symbols: bool = False) -> None:
        self.values = {name: Value(number, name) for name, number in given.items()}
        self.unread = set(given)
        self.functions: dict[str, Statement] = {}
        self.called: set[str] = set()
        self.in_symbols = in_symbols
        self.pi = Symbol("π") if in_symbols else math.pi  # so that a formula has 2·π, not 6.283
        self.uncalled: set[str] = set()  # names that the formula has somewhere with no bracket
        self.tokens_read = self.depth = 0

    def find(self, token: Token) -> Value | float | None:
        """A value given as w1 also serves w_1 or w₁, but only one of them."""
        name = token.name
        if name not in self.values and name not in self.functions:
            alike = [other for other in self.unread if loosely(other) == loosely(name)]
            if len(alike) == 1:
                self.unread.remove(alike[0])
                self.values[name] = self.values.pop(alike[0]).named(name)
        self.unread.discard(name)
        if name == "e" and "rm" in token.text:  # \mathrm{e} is always Euler's
            return math.e
        return self.values.get(name, self.pi if name in ("pi", "π") else None)

    def symbol(self, name: str) -> Value | None:
        """A new input, unless the name may well mean something else."""
        is_function = function_called(name) and (len(name) > 1 or name in self.called)
        if not self.in_symbols or is_function or name == "e":
            return None
        self.values[name] = Symbol(name)
        return self.values[name]

    def define(self, target: Token, x: Any) -> Value:
        self._claim(target)
        if isinstance(x, list):
            raise target.fault("a name stands for one number, not a list")
        if not isinstance(x, Value):
            x = Value(x)
        elif x.label is not None:
            x = ops.total(x)  # `L = x` needs a node of its own, or x would lose its name
        older = self.values.get(target.name)
        if isinstance(older, Symbol) and older.op is None and older not in set(x.graph()):
            raise target.fault("this name is used before it is defined; move this statement up")
        self.values[target.name] = x.named(target.name)
        return self.values[target.name]

    def define_function(self, definition: Statement) -> None:
        self._claim(target := definition.targets[0])
        self.values.pop(target.name, None)
        self.functions[target.name] = definition

    def _claim(self, target: Token) -> None:
        if target.name in self.unread:
            raise target.fault("this name is defined here and also given a value; drop one")
        self.functions.pop(target.name, None)
