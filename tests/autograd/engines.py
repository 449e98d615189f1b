"""Correct engines in several styles, as source text, so that a test can plant a bug in one."""

import math

CLOSURES = """
class V:
    def __init__(self, data, below=()):
        self.data = data
        self.grad = 0.0
        self.below = set(below)
        self.push = lambda: None

    def __add__(self, b):
        b = b if isinstance(b, V) else V(b)
        y = V(self.data + b.data, (self, b))
        def push():
            self.grad += y.grad
            b.grad += y.grad
        y.push = push
        return y

    def __mul__(self, b):
        b = b if isinstance(b, V) else V(b)
        y = V(self.data * b.data, (self, b))
        def push():
            self.grad += b.data * y.grad
            b.grad += self.data * y.grad
        y.push = push
        return y

    def __pow__(self, n):
        assert not isinstance(n, V)
        y = V(self.data ** n, (self,))
        def push():
            self.grad += n * self.data ** (n - 1) * y.grad
        y.push = push
        return y

    def exp(self):
        e = V(math.exp(self.data), (self,))
        def push():
            self.grad += e.data * e.grad
        e.push = push
        return e

    def tanh(self):
        t = V(math.tanh(self.data), (self,))
        def push():
            self.grad += (1 - t.data ** 2) * t.grad
        t.push = push
        return t

    def relu(self):
        r = V(max(self.data, 0), (self,))
        def push():
            self.grad += r.grad if self.data > 0 else 0
        r.push = push
        return r

    def sigmoid(self): return 1 / (1 + (-self).exp())
    def __neg__(self): return self * -1
    def __sub__(self, b): return self + -b
    def __truediv__(self, b): return self * b ** -1
    def __radd__(self, b): return self + b
    def __rmul__(self, b): return self * b
    def __rsub__(self, b): return -self + b
    def __rtruediv__(self, b): return self ** -1 * b

    def backward(self):
        order, seen = [], set()
        def visit(v):
            if v in seen: return
            seen.add(v)
            for u in v.below: visit(u)
            order.append(v)
        visit(self)
        self.grad = 1.0
        for v in reversed(order): v.push()
"""

_OPERATIONS = """
    def __add__(self, b):
        b = lift(b)
        return V(self.data + b.data, (self, b), (1, 1))
    def __sub__(self, b):
        b = lift(b)
        return V(self.data - b.data, (self, b), (1, -1))
    def __mul__(self, b):
        b = lift(b)
        return V(self.data * b.data, (self, b), (b.data, self.data))
    def __truediv__(self, b):
        b = lift(b)
        return V(self.data / b.data, (self, b), (1 / b.data, -self.data / b.data ** 2))
    def __pow__(self, n):
        if isinstance(n, V): return (self.log() * n).exp()
        return V(self.data ** n, (self,), (n * self.data ** (n - 1),))
    def __neg__(self): return V(-self.data, (self,), (-1,))
    def __abs__(self): return V(abs(self.data), (self,), (1 if self.data >= 0 else -1,))
    def log(self): return V(math.log(self.data), (self,), (1 / self.data,))
    def exp(self): return V(math.exp(self.data), (self,), (math.exp(self.data),))
    def sqrt(self): return V(self.data ** 0.5, (self,), (0.5 / self.data ** 0.5,))
    def cos(self): return V(math.cos(self.data), (self,), (-math.sin(self.data),))
    def relu(self): return V(max(0, self.data), (self,), (float(self.data >= 0),))
    def sigmoid(self):
        s = 1 / (1 + math.exp(-self.data))
        return V(s, (self,), (s * (1 - s),))
    def leaky_relu(self, slope=0.2):
        k = 1 if self.data > 0 else slope
        return V(k * self.data, (self,), (k,))
    __radd__, __rmul__ = __add__, __mul__
    def __rsub__(self, b): return lift(b) - self
    def __rtruediv__(self, b): return lift(b) / self
    def __rpow__(self, b): return lift(b) ** self
"""

_NODE = """
def lift(x): return x if isinstance(x, V) else V(x)

class V:
    __slots__ = ("data", "grad", "below", "slopes")
    def __init__(self, data, below=(), slopes=()):
        self.data, self.below, self.slopes = data, below, slopes
        self.grad = 0
"""

TUPLES = f"""{_NODE}{_OPERATIONS}
    def backward(self):
        order, seen, stack = [], set(), [(self, False)]
        while stack:
            v, finished = stack.pop()
            if finished:
                order.append(v)
            elif id(v) not in seen:
                seen.add(id(v))
                stack.append((v, True))
                stack += [(u, False) for u in v.below]
        self.grad = 1
        for v in order[::-1]:
            for u, slope in zip(v.below, v.slopes):
                u.grad += slope * v.grad
"""

RECURSIVE = f"""{_NODE}{_OPERATIONS}
    def backward(self, share=1.0):
        self.grad += share
        for u, slope in zip(self.below, self.slopes):
            u.backward(slope * share)
"""

# As in PyTorch: .grad starts as None, and only leaves keep theirs.
COUNTING = f"""{_NODE.replace("self.grad = 0", "self.grad = None")}{_OPERATIONS}
    def backward(self):
        waiting, nodes = {{}}, [self]
        for v in nodes:
            for u in v.below:
                if u not in waiting: nodes.append(u)
                waiting[u] = waiting.get(u, 0) + 1
        sums, ready = {{self: 1.0}}, [self]
        for v in ready:
            if not v.below: v.grad = (v.grad or 0) + sums[v]
            for u, slope in zip(v.below, v.slopes):
                sums[u] = sums.get(u, 0) + slope * sums[v]
                waiting[u] -= 1
                if not waiting[u]: ready.append(u)
"""

TAPE = f"""tape = []{_NODE}        tape.append(self){_OPERATIONS}
    def backward(self):
        for v in tape: v.grad = 0
        self.grad = 1
        while tape:
            v = tape.pop()
            for u, slope in zip(v.below, v.slopes):
                u.grad += slope * v.grad
"""

BARE = """
class V:
    def __init__(self, data, edges=()):
        self.data, self.grad, self.edges = data, 0, edges
    def __add__(self, b): return V(self.data + b.data, [(self, 1), (b, 1)])
    def __mul__(self, b): return V(self.data * b.data, [(self, b.data), (b, self.data)])
    def __rmul__(self, b): return self * b
    def tanh(self): raise NotImplementedError
    def backward(self, share=1):
        print("backward", self.data)
        self.grad += share
        for u, slope in self.edges: u.backward(slope * share)
"""

CLASSES = """
class Node:
    def __init__(self, *below):
        self.below = [b if isinstance(b, Node) else V(b) for b in below]
        self.data, self.grad = self.forward(*[b.data for b in self.below]), 0.0
    def __add__(self, b): return Sum(self, b)
    def __mul__(self, b): return Product(self, b)
    def __sub__(self, b): return self + b * -1
    def __iadd__(self, b): return self + b
    def backward(self):
        order = []
        def visit(v):
            if not any(v is u for u in order):
                for u in v.below: visit(u)
                order.append(v)
        visit(self)
        for v in order: v.grad = float(v is self)
        for v in reversed(order):
            for u, slope in zip(v.below, v.slopes()): u.grad += slope * v.grad

class V(Node):
    def __init__(self, data): self.data, self.grad, self.below = data, 0.0, []
    def slopes(self): return []

class Sum(Node):
    def forward(self, a, b): return a + b
    def slopes(self): return 1, 1

class Product(Node):
    def forward(self, a, b): return a * b
    def slopes(self): return self.below[1].data, self.below[0].data
"""


def engine(source, *edits):
    """The class, after replacing each old text by the new text that follows it."""
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in source, old
        source = source.replace(old, new)
    names = {"math": math, "__name__": "homework"}
    exec(source, names)
    return names["V"]
