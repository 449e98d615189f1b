"""A graph as its reader sees it: boxes with names and formulas, and the edges between them."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from autograd import ops
from autograd.higher import check_result
from autograd.support.scalars import described
from autograd.text import check_digits
from autograd.value import Value
from autograd.walking.expressions import Algebra, Expression, Part
from autograd.walking.folding import fold
from autograd.walking.names import automatic_names, callers_variables, unique_names
from autograd.walking.notation import Term, Writer, name_term

Nodes = Iterable[Value | str]


class Graph:
    """Everything about a graph that needs no numbers."""

    def __init__(self, root: Value, digits: int = 4) -> None:
        self.root = self.seed = check_result(root)  # the seed's derivative is 1
        self.forward = False
        self.digits = check_digits(digits)
        self.operations = root.graph()
        self.algebra = Algebra()
        self._variables = callers_variables()
        self.choose_boxes("op")

    def __getstate__(self) -> dict[str, object]:
        """A copy works out its expressions afresh, since they are told apart by identity."""
        return vars(self) | {"algebra": Algebra(), "_definitions": {}, "_local": {}}

    def choose_boxes(self, level: str, keep: Nodes = (), boxes: Nodes | None = None) -> None:
        """At the level "op" every node is a box. At "named" the boxes are the leaves, the root,
        those in `keep`, and those in `boxes`, or by default those with a label or a variable."""
        if level not in ("op", "named"):
            raise ValueError(f'level is "op" or "named", not {level!r}')
        self.level, self.nodes, self._folds = level, self.operations, {}
        self._definitions: dict[Value, Expression] = {}
        self._local: dict[Value, list[Part]] = {}
        if level == "named":
            if boxes is None:
                boxes = [node for node in self.operations if not self.is_anonymous(node)]
            chosen = {self.root, self.seed, *map(self.locate, (*boxes, *keep))}
            chosen.update(node for node in self.operations if node.op is None)
            self._folds = fold(self.operations, chosen)
            self.nodes = [node for node in self.operations if self.is_box(node)]

    def is_box(self, node: Value) -> bool:
        return self.level == "op" or node.op is None or node in self._folds

    def folded(self, node: Value) -> list[Value]:
        """The operations in a box, oldest first, ending with the node's own."""
        return self._folds[node].operations if node in self._folds else [node] if node.op else []

    def edges(self, node: Value) -> Sequence[tuple[int, Value]]:
        """The position and the input of each edge into a box."""
        return list(enumerate(self._folds[node].inputs)) if node in self._folds else node.edges

    def inputs(self, node: Value) -> list[Value]:
        return [x for _, x in self.edges(node)]

    @cached_property
    def names(self) -> dict[Value, str]:
        return unique_names(self.operations, self._variables)

    def name(self, node: Value) -> str:
        return self.names[node]

    def is_anonymous(self, node: Value) -> bool:
        return not node.label and node not in self._variables

    def partial(self, node: Value) -> str:
        """`∂L/∂node`, or in forward mode `∂node/∂x`."""
        above, below = (node, self.seed) if self.forward else (self.seed, node)
        return f"∂{self.name(above)}/∂{self.name(below)}"

    @cached_property
    def _members(self) -> set[Value]:
        return set(self.operations)

    @cached_property
    def _by_name(self) -> dict[str, Value]:
        names = (*automatic_names(self.operations).items(), *self.names.items())
        return {name: node for node, name in names}

    def locate(self, node: Value | str) -> Value:
        """The node itself or the one with that name, if it is in this graph."""
        if not isinstance(node, (Value, str)):
            raise TypeError(f"expected a Value or its name, not {described(node)}")
        if isinstance(node, Value):
            if node not in self._members:
                what = node.label or callers_variables().get(node) or repr(node)
                raise ValueError(f"{self.name(self.root)} does not depend on {what}")
            return node
        if node not in self._by_name:  # it may be written as a derivative: ∂L/∂w or dL/dw
            seed = re.escape(self.name(self.seed))
            above, below = ("(.+?)", seed) if self.forward else (seed, "(.+)")
            written = re.fullmatch(rf"[∂d]{above}\s*/\s*[∂d]{below}", node := node.strip())
            node = written[1] if written else node
        if node not in self._by_name:
            known = [self.name(box) for box in self.nodes]
            listed = ", ".join(known[:20]) + (", ..." if len(known) > 20 else "")
            raise ValueError(f"no node is called {node!r}; the names are {listed}")
        return self._by_name[node]

    def find(self, node: Value | str) -> Value:
        """As `locate`, for a node that must be a box."""
        if not self.is_box(node := self.locate(node)):
            box = next(box for box in self.nodes if node in self.folded(box))
            raise ValueError(
                f"at the named level {self.name(node)} is folded into {self.name(box)}: "
                'give it a label with .named(), or use level="op"'
            )
        return node

    def definition(self, node: Value) -> Expression:
        """A box that is no leaf, in terms of its inputs."""
        if node not in self._definitions:
            self._definitions[node] = self.algebra.of(self.folded(node))
        return self._definitions[node]

    def local_derivative(self, node: Value, position: int) -> Part:
        """The derivative along one edge, in symbols."""
        if node not in self._local:
            made = self.definition(node)
            if node in self._folds:
                slopes = self.derivatives(node, self.inputs(node))
                self._local[node] = [slopes.get(x, 0.0) for x in self.inputs(node)]
            else:  # σ(z)(1 − σ(z)) shows the rule better than ŷ·(1 − ŷ) does
                by_name = node.op in (ops.share, ops.logsumexp)
                self._local[node] = self.algebra.slopes(made, node if by_name else made)
        return self._local[node][position]

    def derivatives(self, node: Value, inputs: Iterable[Value]) -> dict[Value, Part]:
        """A box's derivative with respect to some of its inputs, in terms of the boxes."""
        # The outputs of a softmax appear in each other's derivatives.
        others = self._softmaxes[node.operands[1]] if node.op is ops.share else []
        named = [x for x in (*others, node) if self.is_box(x) and not self.is_anonymous(x)]
        names: dict[Part, Value] = {self.definition(box): box for box in named}
        return self.algebra.gradient(self.definition(node), names, inputs)

    @cached_property
    def _softmaxes(self) -> dict[Value, list[Value]]:
        outputs: dict[Value, list[Value]] = {}
        for node in self.operations:
            if node.op is ops.share:
                outputs.setdefault(node.operands[1], []).append(node)
        return outputs

    def formula(self, node: Value, in_full: bool = False, digits: int | None = None) -> str:
        """How the node is made, in symbols; empty for a leaf. `digits` is for its constants."""
        return self._written(node, Writer(self.name_term, digits or self.digits), in_full)

    def local_formula(self, node: Value, position: int) -> str:
        """`σ(z)(1 − σ(z))`"""
        return self.local_term(node, position).text

    def local_term(self, node: Value, position: int) -> Term:
        return Writer(self.name_term, self.digits).write(self.local_derivative(node, position))

    def name_term(self, node: Value) -> Term:
        return name_term(self.name(node))

    def _written(self, node: Value, writer: Writer, in_full: bool) -> str:
        if node.op is None:
            return ""
        room = 400 + 3 * sum(len(x.operands) for x in self.folded(node)) if in_full else None
        return writer.write(self.definition(node), room).text
