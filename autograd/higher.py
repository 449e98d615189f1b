"""Gradients that are themselves Values, and so can be differentiated again."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from autograd import ops
from autograd.errors import StaleGraphError
from autograd.passes.flow import between, flow
from autograd.passes.symbols import simplify
from autograd.value import Value, tracing
from autograd.walking.recording import check_result

if TYPE_CHECKING:
    from numpy.typing import NDArray


def grad(result: Value, inputs: Iterable[Value]) -> list[Value]:
    """∂result/∂input for each input, as Values. It is 0 for one that the result does not use."""
    wanted = checked_values(inputs)
    graph = check_result(result).graph()
    nodes = between(wanted, graph)
    symbolic = tracing.get()
    if not symbolic:
        _check_fresh(graph)
        flow(nodes)  # raises just as `backward` would, naming the operation at fault
    parts: dict[Value, list[Any]] = {node: [] for node in nodes}
    parts[result].append(1.0)
    grads: dict[Value, Any] = {}
    for node in reversed(nodes):
        if not parts[node]:
            continue
        upstream = parts[node][0] if len(parts[node]) == 1 else ops.total(*parts[node])
        grads[node] = upstream
        for x, local in _slopes(node, parts):
            if symbolic or not (node.op and node.op.flat) or local != 0:
                parts[x].append(_times(upstream, local))
    return [_own_node(grads.get(x, 0.0), result) for x in wanted]


def hessian(result: Value, inputs: Iterable[Value]) -> NDArray[Any]:
    """The matrix of second derivatives."""
    import numpy as np

    wanted = checked_values(inputs)
    rows = [flow(between(wanted, first.graph())).grads for first in grad(result, wanted)]
    matrix = np.array([[row.get(x, 0.0) for x in wanted] for row in rows])
    return matrix.reshape(len(wanted), len(wanted))


def checked_values(inputs: Iterable[Value]) -> list[Value]:
    if not isinstance(inputs, Iterable):
        raise TypeError("the inputs are a list of Values, as in grad(L, [w])")
    wanted = list(inputs)
    for x in wanted:
        if not isinstance(x, Value):
            raise TypeError(f"only a Value has a gradient, not {type(x).__name__} {x!r}")
    return wanted


def _check_fresh(nodes: Iterable[Value]) -> None:
    """The gradient's graph is built on today's numbers, so they must be the recorded ones."""
    for node in nodes:
        for x, recorded in zip((*node.operands, node), node.numbers):
            if type(x) is not float and x._data != recorded:
                raise StaleGraphError(
                    f"this graph is stale: {x.label or 'a Value'} was {recorded} when it was "
                    f"recorded and is {x.data} now. Compute the result again"
                )


def _slopes(node: Value, wanted: dict[Value, Any]) -> list[tuple[Value, Any]]:
    """Each wanted operand with its local derivative, from the rules run on Values."""
    op, operands = node.op, node.operands
    if op is None:
        return []
    if op.variadic:
        return [(x, s) for x, s in zip(operands, op.derivatives[0](operands, node)) if x in wanted]
    atoms = {node, *operands}
    return [
        (x, simplify(rule(*operands, node), atoms))
        for x, rule in zip(operands, op.derivatives)
        if x in wanted
    ]


def _times(upstream: Any, local: Any) -> Any:
    if type(local) is float and local == 1:
        return upstream
    return local if type(upstream) is float and upstream == 1 else upstream * local


def _own_node(gradient: Any, result: Value) -> Value:
    """∂(w·x)/∂w is x itself; a separate node can be labelled without renaming x."""
    if not isinstance(gradient, Value):
        return Value(gradient)
    return gradient if gradient.serial > result.serial else ops.total(gradient)
