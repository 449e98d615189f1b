"""`formula`: a derivative in symbols, as a textbook gives it."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import Any

from autograd.passes.flow import between
from autograd.text import printable
from autograd.value import Value
from autograd.walking.expressions import (
    SUMS,
    Algebra,
    Expression,
    Part,
    TooLargeError,
    size,
    within,
)
from autograd.walking.graph import Graph
from autograd.walking.notation import DEEPEST, Writer

LARGEST = 2000  # names, numbers and operations in a derivative: some two pages
MOST_EDGES = 5000  # between the node and the result, not counting those of + and −
_WHOLE_DEFINITION = 200  # a larger one is abridged
_MOST_DEFINITIONS = 40

Edges = list[tuple[Value, Value, Part]]  # an input, the box that it feeds, the local derivative


def formula(result: Value, node: Value | str, expand: bool = False, digits: int = 4) -> Formula:
    """∂result/∂node in terms of the named nodes, or with `expand` of the leaves alone.

    It reads no numbers, so the graph may be built of symbols. `digits` is for its constants.
    """
    graph = Graph(result, digits)
    node = graph.locate(node)
    on_the_way = set(between([node], graph.operations))
    if sum(x in on_the_way for y in on_the_way if y.op not in SUMS for x in y.inputs) > MOST_EDGES:
        raise ValueError(
            f"the formula for {graph.partial(node)} is too large to write: it spans over "
            f"{MOST_EDGES:,} edges. Ask about one row's loss, or about a node nearer the result; "
            "explain() gives its strongest paths"
        )
    graph.choose_boxes("named", keep=[node])
    graph.algebra.largest = LARGEST
    remedy = (
        "Name some of the nodes on the way with .named(), or ask about a node nearer the result"
    )
    with suppress(TooLargeError):
        derivative = _derivative(graph, node, on_the_way)
        if expand:
            remedy = "Leave out expand, to have it in terms of the named nodes"
            derivative = _expanded(graph, derivative)
        return Formula(graph, node, _writable(derivative))
    raise ValueError(
        f"the formula for {graph.partial(node)} is too large to write: it has over {LARGEST:,} "
        f"symbols or nests over {DEEPEST} deep. {remedy}; explain() gives its strongest paths"
    )


class Formula:
    """A derivative, with the definitions of the named nodes in it beneath.

    `latex` is all of that as LaTeX mathematics. `sympy` is the derivative alone, and
    `definitions` maps the symbol of each named node to its expression.
    """

    def __init__(self, graph: Graph, node: Value, derivative: Part) -> None:
        graph.names  # noqa: B018 - fixed now, so a later relabelling cannot confuse the text
        self._graph, self._node, self._derivative = graph, node, derivative
        self._defined = _defined(graph, derivative)

    def lines(self) -> list[str]:
        """The derivative, then each definition."""
        graph, shown = self._graph, self._defined[:_MOST_DEFINITIONS]
        write = Writer(graph.name_term, graph.digits).write
        lines = [f"{graph.partial(self._node)} = {write(self._derivative, LARGEST).text}"]
        for box in shown:
            start = "  where" if box is shown[0] else "       "
            definition = write(graph.definition(box), _WHOLE_DEFINITION)
            lines.append(f"{start} {graph.name(box)} = {definition.text}")
        if unshown := len(self._defined) - len(shown):
            lines.append(f"        and {unshown} more")
        return lines

    def __repr__(self) -> str:
        return printable("\n".join(self.lines()))

    @cached_property
    def latex(self) -> str:
        from autograd.formulas.typesetting import Typesetter

        graph, shown = self._graph, self._defined[:_MOST_DEFINITIONS]
        tex = Typesetter(graph)
        partial = rf"\frac{{\partial {tex.name(graph.root)}}}{{\partial {tex.name(self._node)}}}"
        if not shown:
            return f"{partial} = {tex.write(self._derivative, LARGEST)}"
        lines = [f"{partial} &= {tex.write(self._derivative, LARGEST)}"]
        for box in shown:
            start = r"\text{where }" if box is shown[0] else ""
            definition = tex.write(graph.definition(box), _WHOLE_DEFINITION)
            lines.append(f"{start}{tex.name(box)} &= {definition}")
        if unshown := len(self._defined) - len(shown):
            lines.append(rf"&\text{{and {unshown} more}}")
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex}$"

    @cached_property
    def sympy(self) -> Any:
        return self._in_sympy(self._derivative)

    @cached_property
    def definitions(self) -> dict[Any, Any]:
        """Newest first, so that `sympy.subs(list(definitions.items()))` leaves only leaves."""
        made = {box: self._graph.definition(box) for box in self._defined}
        for box, definition in made.items():
            if definition.depth > DEEPEST or definition.size > 100 * LARGEST:
                name = self._graph.name(box)
                raise ValueError(f"the definition of {name} is too large for SymPy")
        return {self._in_sympy(box): self._in_sympy(made[box]) for box in made}

    def _in_sympy(self, part: Part) -> Any:
        from autograd.formulas.converting import Converter

        try:
            return Converter(self._graph).whole(part)
        except RecursionError:
            raise ValueError("this nests too deeply for SymPy; name some of its nodes") from None


def _derivative(graph: Graph, node: Value, on_the_way: set[Value]) -> Part:
    """The chain rule over the boxes, from either end: whichever comes out shorter.

    From the result, a network's paths share the factor δ. From the node, a weight that is used
    at every step of a recurrence gives nested brackets rather than a long sum.
    """
    edges: Edges = []
    for box in graph.nodes:
        if box in on_the_way and box is not node:
            slopes = graph.derivatives(box, on_the_way.intersection(graph.inputs(box)))
            edges += [(x, box, slope) for x, slope in slopes.items()]
    found = []
    with suppress(TooLargeError):
        backwards = [(box, x, slope) for x, box, slope in reversed(edges)]
        found.append(_chained(graph.algebra, backwards, graph.root, node, outwards=False))
    with suppress(TooLargeError):
        found.append(_chained(graph.algebra, edges, node, graph.root, outwards=True))
    if not found:
        raise TooLargeError
    return min(found, key=size)


def _chained(algebra: Algebra, edges: Edges, start: Value, end: Value, outwards: bool) -> Part:
    """Carry a 1 along edges in the order of a pass. Either way, outer factors stand first."""
    arriving: dict[Value, list[Part]] = {start: [1.0]}

    def total(node: Value) -> Part:
        terms = arriving.get(node, [])
        return algebra.checked(algebra.sum(terms if outwards else terms[::-1]))

    for source, target, slope in edges:
        arriving[source] = [so_far := total(source)]
        both = (slope, so_far) if outwards else (so_far, slope)
        arriving.setdefault(target, []).append(algebra.product(*both))
    return total(end)


def _names_in(part: Part) -> list[Value]:
    parts = [part, *[x for expression in within(part) for x in expression.parts]]
    return [x for x in parts if isinstance(x, Value)]


def _defined(graph: Graph, part: Part) -> list[Value]:
    """The boxes that it takes to define this in terms of leaves, newest first."""
    needed, found = set(_names_in(part)), []
    for box in reversed(graph.nodes):
        if box in needed and box.op is not None:
            found.append(box)
            needed.update(graph.inputs(box))
    return found


def _expanded(graph: Graph, part: Part) -> Part:
    """With each name replaced by its definition."""
    algebra = graph.algebra
    meant: dict[Part, Part] = {}

    def replaced(whole: Part) -> Part:
        for x in within(whole):
            meant[x] = algebra.checked(algebra.make(x.op, *[meant.get(p, p) for p in x.parts]))
        return meant.get(whole, whole)

    for box in reversed(_defined(graph, part)):
        meant[box] = replaced(graph.definition(box))
    return replaced(part)


def _writable(part: Part) -> Part:
    if isinstance(part, Expression) and (part.size > LARGEST or part.depth > DEEPEST):
        raise TooLargeError
    return part
