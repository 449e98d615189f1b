"""A formula and the `name=value` words after it, read into a graph of Values."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from autograd import Value
from autograd.answers import parse_answer
from viz.formulas.expressions import Expression
from viz.formulas.names import BRACED, shown
from viz.formulas.scope import Scope
from viz.formulas.statements import Statement, statements
from viz.formulas.tokens import FormulaError, brief, is_name

# What separates `w=1, x=2` or `w = 1; x = 2`. A comma that comes before a digit is a decimal one.
_ASSIGNED = re.compile(rf"(?:^|(?<=[\s,;]))((?:{BRACED}|[^\s,;=＝{{]){{1,200}})\s*[=＝]")


class Reading(NamedTuple):
    root: Value  # the last statement's result
    inputs: list[Value]  # those that it depends on
    unused: list[str]


def read(source: str, given: Mapping[str, float], in_symbols: bool = False) -> Reading:
    """If `in_symbols`, a name with no value becomes a Symbol."""
    scope, formula = Scope(given, in_symbols), list(statements(source, given))
    if not formula:
        raise FormulaError('the formula is empty; try "L = w*x" w=2 x=3')
    for _, parameters, body in formula:
        plain = [
            a for a, b in zip(body, [*body[1:], body[-1]]) if a.kind == "name" and b.kind != "("
        ]
        scope.uncalled |= {token.name for token in parameters + plain}
    for statement in formula[:-1]:
        if statement.parameters:
            scope.define_function(statement)
        else:
            _run(statement, scope)
    root = _run(formula[-1], scope)  # f(x, y) = ... is taken at the values of x and y
    nodes = root.graph() if isinstance(root, Value) else []
    inputs = [node for node in nodes if node.op is None and node is not scope.pi]
    if not inputs or (root.op is None and formula[-1].targets):
        raise FormulaError("the formula must end with one result that depends on a name, like w*x")
    if root.label is None and "L" not in scope.values:
        root.label = "L"
    used = set(nodes)
    unused = [name for name, value in scope.values.items() if value not in used]
    unused += [name for name in scope.functions if name not in scope.called]
    return Reading(root, inputs, unused)


def _run(statement: Statement, scope: Scope) -> Any:
    targets, _, body = statement
    result = Expression(body, scope).read()
    results = result if isinstance(result, list) else [result]
    if not targets and not isinstance(result, list):
        return result
    if len(results) != len(targets):
        problem = f"this gives {len(results)} result(s), so it needs as many names before ="
        raise body[0].through(body[-1]).fault(problem)
    named = [scope.define(target, x) for target, x in zip(targets, results)]
    return named if len(named) > 1 else named[0]


def given_values(words: Sequence[str]) -> dict[str, float]:
    """The values by name, however the shell happened to split them."""
    stray, *pairs = _ASSIGNED.split(" ".join(words))
    if stray.strip():
        raise FormulaError(
            f'"{brief(stray.strip())}" is not name=value; if it is part of the formula, '
            "put the whole formula in quotes"
        )
    values: dict[str, float] = {}
    for typed, text in zip(pairs[::2], pairs[1::2]):
        name = typed if is_name(typed) else "\\" + typed  # a shell drops the \ of \hat{y}
        try:
            if not is_name(name):
                raise ValueError("a name starts with a letter and has no operator in it")
            if shown(name) in values:
                raise ValueError("this name already has a value")
            values[shown(name)] = _number(text.strip().rstrip(",; "))
        except ValueError as reason:
            raise FormulaError(f'in "{brief(typed)}={brief(text.strip())}": {reason}') from None
    return values


def _number(text: str) -> float:
    """A number as people type it, or a formula with no input, such as pi/2."""
    try:
        return parse_answer(text).value
    except ValueError as reason:
        if not re.search(r"pi|[π√^(\\]|\b(e|ln|log|sqrt)\b|[\d)] ?[-+*×·]", text):
            raise
        try:
            (statement,) = statements(text, ())
            result = Expression(statement.body, Scope({}), {"e": math.e}).read()
        except FormulaError as error:
            problem = str(error).partition('": ')[2]
            raise (reason if "no value" in problem else ValueError(problem)) from None
        except ValueError:
            raise reason from None
        if statement.targets or isinstance(result, list):
            raise
        return float(result)
