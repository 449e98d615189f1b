"""From syntax trees to a graph of Values. Only the table's own operations are ever called."""

import ast
import math
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

import autograd
from autograd import Value, ops
from autograd.answers import parse_answer
from autograd.op import Op
from viz.formulas.syntax import Statement, statements
from viz.formulas.tokens import FormulaError, Token, brief

_PUBLIC = [op for op in ops.TABLE.values() if op.name in autograd.__all__]
FUNCTIONS = {op.name: op for op in (*_PUBLIC, ops.absolute, ops.power)}
_ALIASES = {"σ": "sigmoid", "ln": "log", "max": "maximum", "min": "minimum", "atan": "arctan"}
_ALIASES |= {"Σ": "total", "sum": "total", "|": "abs"}
_OPERATORS: dict[type, Op] = {
    ast.Add: ops.add, ast.Sub: ops.sub, ast.Mult: ops.mul, ast.Div: ops.div, ast.Pow: ops.power,
    ast.USub: ops.neg, ast.Invert: ops.sqrt,
}  # fmt: skip
_CONSTANTS = {"pi": math.pi, "π": math.pi}


def read(source: str, given: Mapping[str, float]) -> tuple[Value, list[str]]:
    """The last statement's result, and the names that it does not depend on."""
    reader = _Reader(given)
    results = [reader.run(statement) for statement in statements(source)]
    if not results:
        raise FormulaError('the formula is empty; try "L = w*x" w=2 x=3')
    root = results[-1]
    if not isinstance(root, Value):
        raise FormulaError("the formula must end with one result that depends on a name, like w*x")
    if root.label is None and "L" not in reader.scope:
        root.label = "L"
    used = set(root.graph())
    return root, [str(value.label) for value in reader.scope.values() if value not in used]


def identity(name: str) -> str:
    """ŷ is the same name whether its hat was typed apart or not; ℓ and l stay different."""
    return normalize("NFC", name)


class _Reader:
    def __init__(self, given: Mapping[str, float]) -> None:
        self.scope = {identity(name): Value(number, name) for name, number in given.items()}
        self.unread = set(self.scope)

    def run(self, statement: Statement) -> Any:
        result = self._evaluate(statement)
        results = result if isinstance(result, list) else [result]
        if isinstance(result, list) or statement.targets:
            if len(results) != len(statement.targets):
                raise statement.place(statement.tree).fault(
                    f"this gives {len(results)} result(s), so it needs as many names before ="
                )
            named = [self._define(target, x) for target, x in zip(statement.targets, results)]
            return named if len(named) > 1 else named[0]
        return result

    def _define(self, target: Token, x: Any) -> Value:
        key = identity(target.text)
        if key in self.unread:
            raise target.fault("this name is defined here and also given a value; drop one")
        if isinstance(x, list):
            raise target.fault("a name stands for one number, not a list")
        if not isinstance(x, Value):
            x = Value(x)
        elif x.label is not None:
            x = ops.total(x)  # `L = x` needs a node of its own, or x would lose its name
        self.scope[key] = x.named(target.text)
        return self.scope[key]

    def _evaluate(self, statement: Statement) -> Any:
        """Children first, left to right, as Python would, but without recursion."""
        order, pending = [], [statement.tree]
        while pending:
            order.append(node := pending.pop())
            pending += self._children(statement, node)
        results: dict[ast.expr, Any] = {}
        for node in reversed(order):
            inputs = [results.pop(child) for child in self._children(statement, node)]
            try:
                results[node] = self._apply(statement, node, inputs)
            except FormulaError:
                raise
            except (TypeError, ValueError) as error:  # the engine's, which lack only the place
                raise statement.place(node).fault(str(error)) from None
        return results[statement.tree]

    def _children(self, statement: Statement, node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.BinOp(left, _, right):
                return [right] if self._is_exponential(statement, node) else [left, right]
            case ast.UnaryOp(_, operand):
                return [operand]
            case ast.Call(_, items) | ast.Tuple(items):
                return items
        return []

    def _is_exponential(self, statement: Statement, node: ast.expr) -> bool:
        """Whether this is e^x, and e is not a name of the user's."""
        match node:
            case ast.BinOp(ast.Name() as base, ast.Pow()):
                return statement.first(base).text == "e" and "e" not in self.scope
        return False

    def _apply(self, statement: Statement, node: ast.expr, inputs: list[Any]) -> Any:
        match node:
            case ast.Name():
                return self._look_up(statement.first(node))
            case ast.Constant():
                return parse_answer(normalize("NFKC", statement.first(node).text)).value
            case ast.Tuple():
                return _numbers(inputs)
            case ast.Call(function):
                return _call(statement.first(function), inputs)
            case ast.BinOp(base) if self._is_exponential(statement, node):
                if not isinstance(_numbers(inputs)[0], Value):  # e² is as likely an error squared
                    raise statement.first(base).fault("give e a value, or write exp(...)")
                return ops.exp(*inputs)
            case ast.BinOp(_, sign) | ast.UnaryOp(sign) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](*_numbers(inputs))
        return inputs[0]  # a leading +

    def _look_up(self, token: Token) -> Value | float:
        key, name = identity(token.text), brief(token.text)
        self.unread.discard(key)
        if key in self.scope:
            return self.scope[key]
        if key in _CONSTANTS:
            return _CONSTANTS[key]
        advice = f"add {name}=NUMBER after the formula"
        if _function(key):
            advice += f", or call the function as {name}(x)"
        elif len(key) > 1 and all(letter in self.scope for letter in key):
            advice += f", or write {brief('*'.join(key))} to multiply"
        raise token.fault(f"{name} has no value: {advice}")


def _function(name: str) -> Op | None:
    name = normalize("NFKC", name).replace("∣", "|")  # 𝜎, pasted from a PDF, is σ
    name = name.lower() if name.isascii() else name  # ReLU is relu, but Σ is not σ
    return FUNCTIONS.get(_ALIASES.get(name, name))


def _call(token: Token, inputs: list[Any]) -> Any:
    op = _function(token.text)
    if op is None:
        name = brief(token.text)
        close = get_close_matches(name.lower(), FUNCTIONS, 1, cutoff=0.7)
        advice = f"did you mean {close[0]}?" if close else f"to multiply, write {name}*(...)"
        raise token.fault(f"unknown function {name}; {advice} (--help lists the functions)")
    if op is ops.dot:
        if len(inputs) not in (2, 3):
            raise ValueError("write dot([w1, w2], [x1, x2]) or dot([w1, w2], [x1, x2], b)")
        weights, xs = (x if isinstance(x, list) else [x] for x in inputs[:2])
        return autograd.dot(weights, xs, *_numbers(inputs[2:]))
    if op.variadic or op is ops.share:
        items = inputs[0] if len(inputs) == 1 and isinstance(inputs[0], list) else inputs
        return getattr(autograd, op.name)(_numbers(items))
    if op is ops.leaky_relu and len(inputs) == 1:
        return autograd.leaky_relu(*_numbers(inputs))
    return op(*_numbers(inputs))


def _numbers(inputs: list[Any]) -> list[Any]:
    if any(isinstance(x, list) for x in inputs):
        raise ValueError("a list stands where one number is needed (write 0.5, not 0,5)")
    return inputs
