# ruff: noqa: E501
"""More planted bugs, in two engines that are built unlike those of engines.py."""

import pytest

from autograd.checking import check_engine
from tests.autograd.engines import engine
from tests.autograd.test_check_engine import ANY, right_cause

DISPATCH = """
import itertools
clock = itertools.count()

class V:
    def __init__(self, data, op=None, args=()):
        self.data, self.op, self.args = float(data), op, args
        self.grad = 0.0
        self.born = next(clock)
        self.depth = 1 + max([a.depth for a in args], default=0)

    @staticmethod
    def wrap(x): return x if isinstance(x, V) else V(x)
    def __add__(self, o): o = V.wrap(o); return V(self.data + o.data, "+", (self, o))
    def __sub__(self, o): o = V.wrap(o); return V(self.data - o.data, "-", (self, o))
    def __mul__(self, o): o = V.wrap(o); return V(self.data * o.data, "*", (self, o))
    def __truediv__(self, o): o = V.wrap(o); return V(self.data / o.data, "/", (self, o))
    def __radd__(self, o): return V.wrap(o) + self
    def __rmul__(self, o): return V.wrap(o) * self
    def __rsub__(self, o): return V.wrap(o) - self
    def ln(self): return V(math.log(self.data), "ln", (self,))
    def sigmoid(self): return V(1 / (1 + math.exp(-self.data)), "sig", (self,))
    def ReLU(self): return V(max(self.data, 0), "relu", (self,))

    def local(self):
        x = [a.data for a in self.args]
        if self.op == "+": return 1, 1
        if self.op == "-": return 1, -1
        if self.op == "*": return x[1], x[0]
        if self.op == "/": return 1 / x[1], -x[0] / (x[1] * x[1])
        if self.op == "ln": return (1 / x[0],)
        if self.op == "sig": return (self.data * (1 - self.data),)
        if self.op == "relu": return (x[0] > 0,)
        return ()

    def backward(self):
        nodes, todo = [], [self]
        while todo:
            n = todo.pop()
            if n not in nodes:
                nodes.append(n)
                todo.extend(n.args)
        nodes.sort(key=lambda n: -n.born)
        self.grad = 1.0
        for n in nodes:
            for a, d in zip(n.args, n.local()):
                a.grad += d * n.grad
"""

LECTURE = """
class V:
    def __init__(self, data, children=(), label=""):
        self.data = data
        self.grad = 0
        self.children = children
        self.label = label

    def propagate(self): pass

    def node(self, data, children, rule):
        out = V(data, children)
        out.propagate = lambda: rule(out)
        return out

    def __add__(self, other):
        if not isinstance(other, V): other = V(other)
        def rule(out):
            for child in (self, other): child.grad += out.grad
        return self.node(self.data + other.data, (self, other), rule)

    def __mul__(self, other):
        if not isinstance(other, V): other = V(other)
        def rule(out):
            self.grad += out.grad * other.data
            other.grad += out.grad * self.data
        return self.node(self.data * other.data, (self, other), rule)

    def __pow__(self, k):
        if isinstance(k, V): raise ValueError("numbers only")
        def rule(out): self.grad += out.grad * k * self.data ** (k - 1)
        return self.node(self.data ** k, (self,), rule)

    def exp(self):
        def rule(out): self.grad += out.grad * out.data
        return self.node(math.exp(self.data), (self,), rule)

    def tanh(self):
        e = (self * 2).exp()
        return (e - 1) / (e + 1)

    def __neg__(self): return self * -1
    def __sub__(self, other): return self + (-other)
    def __truediv__(self, other): return self * other ** -1
    def __rmul__(self, other): return self * other

    def sort(self, done, order):
        if self not in done:
            done.add(self)
            for child in self.children: child.sort(done, order)
            order.append(self)
        return order

    def backward(self):
        self.grad = 1
        for node in self.sort(set(), [])[::-1]: node.propagate()
"""

D, L = DISPATCH, LECTURE
PASS = "for node in self.sort(set(), [])[::-1]: node.propagate()"
STACK = "stack, seen = [self], {self}\n        while stack:\n            n = stack.pop()\n            n.propagate()\n            for c in n.children:\n                if c not in seen: seen.add(c); stack.append(c)"
IADD = "def __iadd__(self, other):\n        self.data += other.data if isinstance(other, V) else other\n        return self\n    def __neg__"

# fmt: off
BUGS = {
    "never sorted": ((D, "nodes.sort(key=lambda n: -n.born)", "pass"), "order", "", ""),
    "sorted oldest first": ((D, "-n.born", "n.born"), "order", "", ""),
    "depth from the first operand": ((D, "-n.born", "-n.depth", "for a in args]", "for a in args[:1]]"), "order", "", ""),
    "sorted by size": ((D, "-n.born", "(n is not self, -abs(n.data))"), "order", "", ""),
    "sigmoid's slope from its input": ((D, "self.data * (1 - self.data)", "x[0] * (1 - x[0])"), "rule", "sigmoid", ""),
    "quotient lacks brackets": ((D, "(x[1] * x[1])", "x[1] * x[1]"), "rule", "__truediv__", ""),
    "ln is base ten": ((D, "math.log(", "math.log10("), "value", "ln", ""),
    "misspelt tag": ((D, '== "relu"', '== "ReLU"'), "no gradient", "ReLU", ""),
    "lone slope is no tuple": ((D, "(1 / x[0],)", "(1 / x[0])"), "error", "ln", ""),
    "descends in the pass": ((D, "a.grad += d", "a.grad -= d"), "sign", "", ""),
    "adds the upstream": ((D, "d * n.grad", "d + n.grad"), "upstream", ANY, ""),
    "own grad for upstream": ((D, "d * n.grad", "d * a.grad"), "idle", "", ""),
    "stops at a leaf": ((D, "        for n in nodes:\n", "        for n in nodes:\n            if not n.args: break\n"), "stops early", "", ""),
    "skips negative gradients": ((D, "        for n in nodes:\n", "        for n in nodes:\n            if n.grad <= 0: continue\n"), "negative", "", ""),
    "explicit stack": ((L, PASS, STACK), "order", "", ""),
    "plain recursion": ((L, PASS, "def go(n):\n            n.propagate()\n            for c in n.children: go(c)\n        go(self)"), "repeated", "", ""),
    "append outside the if": ((L, "            order.append(self)", "        order.append(self)"), "repeated", "", ""),
    "append inside the loop": ((L, "child.sort(done, order)\n", "\n                child.sort(done, order)\n    "), "repeated", "", ""),
    "seeded last": ((L, f"self.grad = 1\n        {PASS}", f"{PASS}\n        self.grad = 1"), "idle", "", ""),
    "visited by label": ((L, "self not in done", "self.label not in done", "done.add(self)", "done.add(self.label)"), "shallow", "", ""),
    "children without a comma": ((L, "math.exp(self.data), (self,)", "math.exp(self.data), (self)"), "error", "exp", ""),
    "exp's slope is its input": ((L, "out.grad * out.data", "out.grad * self.data"), "rule", "exp", ""),
    "mul adds to self twice": ((L, "other.grad += out.grad * self", "self.grad += out.grad * self"), "rule", "__mul__", ""),
    "add loops over a set": ((L, "in (self, other):", "in {self, other}:"), "same operand", "__add__", ""),
    "power lacks brackets": ((L, "** (k - 1)", "** k - 1"), "rule", "__pow__", ""),
    "division by a plain inverse": ((L, "other ** -1", "(1 / getattr(other, 'data', other))"), "no gradient", "__truediv__", "right"),
    "+= in place": ((L, "def __neg__", IADD), "mutation", "__iadd__", "in place"),
    "=+ for +=": ((L, "other.grad += out", "other.grad =+ out"), "overwrite", "__mul__", ""),
}
# fmt: on


@pytest.mark.parametrize("source", [D, L])
def test_without_a_bug_they_pass(source):
    assert check_engine(engine(source))


@pytest.mark.parametrize("bug", BUGS)
def test_one_bug_is_one_finding_with_its_cause(bug):
    right_cause(*BUGS[bug])
