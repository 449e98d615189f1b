"""Collecting the scalar nodes that one array operation can compute together.

Two nodes belong together if they apply the same operation to operands from the same groups. So a
layer's weighted sums form one group and its activations the next, however they were written.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeAlias

from autograd import ops
from autograd.compiler.code import PEAK
from autograd.compiler.trace import Trace
from autograd.errors import TraceError
from autograd.op import Op
from autograd.value import Value

MAX_GROUPS = 50_000

Operands: TypeAlias = Sequence[Any]
Step: TypeAlias = tuple[Op, Operands]


@dataclass(eq=False)
class Group:
    """Nodes that share an array; `members` gives each one's place in it.

    `sources` says where the operands come from; None stands for constants. For an elementwise
    operation there is a source for each operand, and `operands` holds each member's own. For a
    sum or a peak there is a tuple for each part: one source for terms or two for products. A
    member's operands are then, for each part, a sequence from each of its sources.
    """

    op: Op | None = None
    sources: Sequence[Any] = ()
    members: dict[Value, int] = field(default_factory=dict)
    operands: list[Any] = field(default_factory=list)


def group(trace: Trace, home: dict[Any, Group]) -> list[Group]:
    """The groups in an order fit to compute. `home` has the leaves' groups, and gains the rest."""
    groups: dict[Any, Group] = {}
    for node, (op, operands) in _flattened(dict(_lowered(trace.nodes)), trace.outputs).items():
        detail: Any = None
        if op.variadic and op not in (ops.maximum, ops.minimum, ops.take):
            parts = _parts(op, operands, home)
            op = PEAK if op is PEAK else ops.total
            sources, operands = tuple(parts), list(parts.values())
            detail = tuple([len(part[0]) for part in operands])
        else:
            sources = tuple(map(home.get, operands))
            if op is ops.power and sources[1] is None:
                detail = operands[1]  # a single exponent keeps NumPy's fast paths
        key = op, sources, detail
        if key not in groups:
            if len(groups) == MAX_GROUPS:
                raise TraceError(
                    f"the function needs over {MAX_GROUPS:,} array operations, one after "
                    "another, which is compile's limit. Use backward() on it instead"
                )
            groups[key] = Group(op, sources)
        home[node] = found = groups[key]
        found.members[node] = len(found.members)
        found.operands.append(operands)
    return list(groups.values())


def _lowered(nodes: Sequence[Value]) -> Iterator[tuple[Value, Step]]:
    """Each node's operation, with mean and logsumexp spelled out in simpler ones."""
    for node in nodes:
        op, xs = node.op, node.operands
        assert op is not None
        new: list[Any] = []
        if op is ops.mean:
            new = [ops.total(*xs)]
            op, xs = ops.div, (new[0], float(len(xs)))
        elif op is ops.logsumexp:
            top = PEAK(*xs)
            shifted = [ops.sub(x, top) for x in xs]
            powers = [ops.exp(x) for x in shifted]
            new = [top, *shifted, *powers, whole := ops.total(*powers), ops.log(whole)]
            op, xs = ops.add, (top, new[-1])
        yield from ((x, (x.op, x.operands)) for x in new)
        yield node, (op, xs)


def _flattened(steps: dict[Value, Step], outputs: Sequence[Value]) -> dict[Value, Step]:
    """The steps with each chain of additions as one total, and its products as one dot."""
    uses = Counter(chain(outputs, *[operands for _, operands in steps.values()]))

    def private(x: Any, op: Op) -> bool:
        return x in steps and steps[x][0] is op and uses[x] == 1

    length: dict[Value, int] = {}
    for node, (op, operands) in steps.items():
        if op is ops.add and uses[node] == 1:
            length[node] = 1 + max(length.get(x, 0) for x in operands)
    for node in reversed(list(steps)):
        if node not in steps or steps[node][0] not in (ops.add, ops.total):
            continue
        op, terms = steps[node][0], list(steps[node][1])
        if op is ops.add:
            # Follow the longer side only: the other holds sums in their own right, like neurons.
            side = int(length.get(terms[1], 0) > length.get(terms[0], 0))
            terms = [terms[1 - side], terms[side]]
            while private(terms[-1], ops.add):
                pair = steps.pop(terms.pop())[1]
                terms += pair[1 - side], pair[side]
            if side == 0:
                terms.reverse()
        products = {x: None for x in terms if private(x, ops.mul)}
        # A sum of terms that are all scaled alike, or all squares, is no matrix product.
        factors = [steps[x][1] for x in products]
        if all(len(set(side)) > 1 for side in zip(*factors)) and any(
            a is not b for a, b in factors
        ):
            rest = [x for x in terms if x not in products]
            for x in products:
                del steps[x]
            steps[node] = ops.dot, (*chain(*zip(*factors)), rest)
        else:
            steps[node] = ops.total, terms
    return steps


def _parts(op: Op, operands: Operands, home: dict[Any, Group]) -> dict[Any, list[Any]]:
    """A variadic node's products and terms, sorted by the groups that they come from."""
    parts: dict[Any, list[Any]] = {}
    terms = operands
    if op is ops.dot:
        size = len(operands) // 2
        left, right, bias = operands[:size], operands[size:-1], operands[-1]
        terms = bias if isinstance(bias, list) else [bias]
        sources = (*set(map(home.get, left)), *set(map(home.get, right)))
        if len(sources) == 2:
            parts[sources] = [left, right]
        else:
            for a, b in zip(left, right):
                lefts, rights = parts.setdefault((home.get(a), home.get(b)), [[], []])
                lefts.append(a)
                rights.append(b)
    for x in terms:
        if op is PEAK or type(x) is not float or x != 0:
            parts.setdefault((home.get(x),), [[]])[0].append(x)
    return parts
