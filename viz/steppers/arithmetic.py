"""The page's arithmetic: JavaScript written from the table of operations, run on symbols.

A rule is `{name, flat, remedy, value(x), slopes(x, y), textbook(x, y)}`, for operands `x` and
result `y`. `textbook` is there if books print the slopes in another form.
"""

import ast
import json
from collections.abc import Callable, Sequence
from functools import partial
from math import isclose, isfinite
from typing import Any

from autograd import ops
from autograd.compiler.trace import symbolically
from autograd.op import TABLE, Op
from autograd.passes.flow import local_derivatives
from autograd.passes.replay import replay
from autograd.passes.symbols import Symbol, derivative
from autograd.value import Value

# The values that pick from a list, which symbols cannot do. Their slopes are generated.
_PICKS = {
    ops.maximum: "x.reduce((a, b) => Math.max(a, b))",
    ops.minimum: "x.reduce((a, b) => Math.min(a, b))",
    ops.take: "x.slice(1)[x[0]]",
}
_NEVER_REFUSED = (ops.add, ops.sub, ops.mul, ops.neg)  # Python's own floats raise nothing here
_FUNCTIONS = {"arctan": "atan", "maximum": "max", "minimum": "min"}  # where Math and NumPy differ
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_SIGNS |= {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "===", ast.NotEq: "!=="}  # type: ignore[dict-item]


class Arithmetic:
    """The rules for these nodes. Those in `unwritten` have only their recorded numbers."""

    def __init__(self, nodes: Sequence[Value]) -> None:
        self._rules: list[dict[str, str]] = []
        self._places: dict[tuple[Op, int], int] = {}
        self.rule_of: dict[Value, int] = {}
        self.unwritten: list[Value] = []
        uses: dict[tuple[Op, int], list[Value]] = {}
        for node in nodes:
            if node.op is not None:
                uses.setdefault((node.op, len(node.operands)), []).append(node)
        for (op, count), users in uses.items():
            if TABLE.get(op.name) is op or _follows_from_symbols(op, users):
                self.rule_of |= dict.fromkeys(users, self._differentiated(op, count))
            else:
                self.unwritten += users
                self.rule_of |= {node: self._recorded(op, node) for node in users}

    def __str__(self) -> str:
        rules = [", ".join(f"{key}: {code}" for key, code in rule.items()) for rule in self._rules]
        return "const RULES = [\n" + "".join(f"{{{rule}}},\n" for rule in rules) + "];"

    def _add(self, op: Op, **functions: str) -> int:
        facts = {"name": op.name, "flat": op.flat, "remedy": op.remedy}
        self._rules.append({key: as_json(x) for key, x in facts.items() if x} | functions)
        return len(self._rules) - 1

    def _recorded(self, op: Op, node: Value) -> int:
        value, slopes = json.dumps(node.numbers[-1]), json.dumps(local_derivatives(node))
        return self._add(op, recorded="true", value=f"() => {value}", slopes=f"() => {slopes}")

    def _valued(self, op: Op, count: int) -> int:
        """Where the operation's rule is. It needs no slopes if only other rules use it."""
        if (op, count) not in self._places:
            operands = [f"x[{i}]" for i in range(count)]
            if op.array or op in _PICKS:
                value = f"(x) => {_from_numpy(op.array, operands) if op.array else _PICKS[op]}"
            else:
                value = self._function(count, partial(_value, op), "{}")
            self._places[op, count] = self._add(op, value=value)
        return self._places[op, count]

    def _differentiated(self, op: Op, count: int) -> int:
        place = self._valued(op, count)
        rule = self._rules[place]
        rule["slopes"] = self._function(count, partial(_slopes, op), "[{}]")
        textbook = self._function(count, partial(_slopes, op, textbook=True), "[{}]")
        if textbook != rule["slopes"]:
            rule["textbook"] = textbook
        return place

    def _function(self, count: int, rule: Callable[..., Sequence[Any]], returned: str) -> str:
        """What the rule does to symbols, with a line for each operation."""
        xs, y = [Symbol() for _ in range(count)], Symbol()
        results = symbolically(rule, xs, y)
        names: dict[Value, str] = {x: f"x[{i}]" for i, x in enumerate(xs)} | {y: "y"}

        def name(x: Any) -> str:
            return names[x] if isinstance(x, Value) else f"({json.dumps(float(x))})"

        lines: list[str] = []
        for node in _operations(results):
            assert node.op is not None
            operands = [name(x) for x in node.operands]
            if node.op in _NEVER_REFUSED and node.op.array:
                code = node.op.array.format(*operands)
            else:
                place = self._valued(node.op, len(operands))
                code = f"apply(RULES[{place}], [{', '.join(operands)}])"
            names[node] = f"t{len(lines)}"
            lines.append(f"const {names[node]} = {code}; ")
        result = returned.format(", ".join(map(name, results)))
        return f"(x, y) => {{ {''.join(lines)}return {result}; }}"


def as_json(content: Any) -> str:
    """With no `<` in it, no label can end the script element."""
    return json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")


def _value(op: Op, xs: list[Value], _y: Value) -> list[Any]:
    if op is ops.logsumexp:
        top = ops.maximum(*xs)
        return [top + ops.log(ops.total(*[ops.exp(x - top) for x in xs]))]
    return [op.value(xs) if op.variadic else op.value(*xs)]


def _slopes(op: Op, xs: list[Value], y: Value, textbook: bool = False) -> Sequence[Any]:
    if op.variadic:
        return list(op.slopes(xs, y))
    return [derivative(op, position, xs, y, textbook) for position in range(len(xs))]


def _operations(results: Sequence[Any]) -> list[Value]:
    """Those that lead to these results, oldest first."""
    return [node for node in ops.total(Symbol(), *results).graph()[:-1] if node.op]


def _follows_from_symbols(op: Op, users: Sequence[Value]) -> bool:
    """Whether a user's rules run on symbols, and then give the numbers that were recorded.

    They may not if they draw a random number, or read one that has changed since.
    """
    xs, y = [Symbol() for _ in range(op.arity)], Symbol()
    try:
        results = [*symbolically(_slopes, op, xs, y), *symbolically(_value, op, xs, y)]
        Arithmetic([])._differentiated(op, op.arity)
        for node in users:
            given: dict[Value, float] = dict(zip((*xs, y), node.numbers))
            for result, recorded in zip(results, (*local_derivatives(node), node.numbers[-1])):
                if isfinite(recorded):
                    again = replay(_operations([result]), given).get(result, result)
                    if not isclose(again, recorded, rel_tol=1e-9):
                        return False
    except Exception:  # a user's rule can fail on symbols in any way at all
        return False
    return True


def _from_numpy(template: str, operands: Sequence[str]) -> str:
    """An operation's `array` form, in JavaScript."""

    def written(node: ast.expr) -> str:
        match node:
            case ast.BinOp(left, ast.Pow(), right):
                return f"Math.pow({written(left)}, {written(right)})"
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return f"({written(left)} {_SIGNS[type(sign)]} {written(right)})"  # type: ignore[index]
            case ast.UnaryOp(ast.USub(), operand):
                return f"(-{written(operand)})"
            case ast.Call(ast.Attribute(attr="where"), arguments):
                return "({} ? {} : {})".format(*map(written, arguments))
            case ast.Call(function, arguments):
                return f"{written(function)}({', '.join(map(written, arguments))})"
            case ast.Attribute(attr=name):
                return "Math.PI" if name == "pi" else f"Math.{_FUNCTIONS.get(name, name)}"
        return ast.unparse(node)  # an operand, a number, or a function of erf.js

    return written(ast.parse(template.format(*operands), mode="eval").body)
