"""Gradients that are themselves Values, and so can be differentiated again."""

from __future__ import annotations

from collections.abc import Iterable, Set
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from autograd import ops
from autograd.errors import StaleGraphError
from autograd.passes.flow import between, chain_rule, flow, local_derivatives
from autograd.passes.symbols import derivative, has_number, simplified, simplify
from autograd.support.scalars import described, is_row
from autograd.value import Value

if TYPE_CHECKING:
    from numpy.typing import NDArray


def grad(result: Value, inputs: Iterable[Value]) -> list[Value]:
    """∂result/∂input for each input, as Values. It is 0 for one that the result does not use."""
    wanted = checked_values(inputs)
    graph = check_result(result).graph()
    nodes = between(wanted, graph)
    if has_number(result):
        _check_fresh(graph)
        flow(nodes)  # raises just as `backward` would, naming the operation at fault
    grads = chain_rule(nodes, partial(_slopes, wanted=set(nodes)), _add)
    return [_own_node(grads.get(x, 0.0), result) for x in wanted]


def hessian(result: Value, inputs: Iterable[Value]) -> NDArray[Any]:
    """The matrix of second derivatives."""
    import numpy as np

    wanted = checked_values(inputs)
    slopes_of = cache(local_derivatives)  # the rows' graphs share most of their nodes
    rows = [flow(between(wanted, first.graph()), slopes_of).grads for first in grad(result, wanted)]
    matrix = np.array([[row.get(x, 0.0) for x in wanted] for row in rows])
    return matrix.reshape(len(wanted), len(wanted))


def checked_values(inputs: Iterable[Value]) -> list[Value]:
    if not is_row(inputs) and not isinstance(inputs, Set):
        found = described(inputs)
        raise TypeError(f"the inputs are a list of Values, as in grad(L, [w]), not {found}")
    wanted = list(inputs)
    for x in wanted:
        if not isinstance(x, Value):
            raise TypeError(f"only a Value has a gradient, not {described(x)}")
    return wanted


def check_result(root: object) -> Value:
    """The one Value to differentiate."""
    if isinstance(root, Value):
        return root
    advice = ": pick one, or add them with total()" if isinstance(root, (list, tuple)) else ""
    raise TypeError(f"expected one Value, such as a loss, not {described(root)}{advice}")


def _check_fresh(nodes: Iterable[Value]) -> None:
    """The gradient's graph is built on today's numbers, so they must be the recorded ones."""
    for node in nodes:
        for x, recorded in zip((*node.operands, node), node.numbers):
            if isinstance(x, Value) and x.data != recorded:
                raise StaleGraphError(
                    f"this graph is stale: {x.label or 'a Value'} was {recorded} when it was "
                    f"recorded and is {x.data} now. Compute the result again"
                )


def _slopes(node: Value, wanted: set[Value]) -> Any:
    """The local derivative at each wanted position, from the rules run on Values."""
    op, operands = node.op, node.operands
    assert op is not None
    if op.variadic:
        return op.slopes(operands, node)
    atoms = {node, *operands}
    return {
        position: simplify(derivative(op, position, operands, node), atoms)
        for position, x in node.edges
        if x in wanted
    }


def _add(so_far: Any, upstream: Any, local: Any, _node: Value) -> Any:
    """so_far + upstream × local, with no node for a factor of 1 or a term of 0."""
    if isinstance(local, Value) or local != 1:
        upstream = upstream * local if isinstance(upstream, Value) or upstream != 1 else local
    if isinstance(so_far, Value) and isinstance(upstream, Value):
        return so_far + upstream
    return simplified(ops.add, so_far, upstream)


def _own_node(gradient: Any, result: Value) -> Value:
    """∂(w·x)/∂w is x itself; a separate node can be labelled without renaming x."""
    if not isinstance(gradient, Value):
        return Value(gradient)
    return gradient if gradient.serial > result.serial else ops.total(gradient)
