"""The Value class that people write for themselves: inputs, local derivatives and no checks."""

import math


class Bare:
    __slots__ = ("data", "grad", "inputs", "slopes")

    def __init__(self, data, inputs=(), slopes=()):
        self.data = data
        self.grad = 0.0
        self.inputs = inputs
        self.slopes = slopes

    def __add__(self, other):
        if isinstance(other, Bare):
            return Bare(self.data + other.data, (self, other), (1.0, 1.0))
        return Bare(self.data + other, (self,), (1.0,))

    def __mul__(self, other):
        if isinstance(other, Bare):
            return Bare(self.data * other.data, (self, other), (other.data, self.data))
        return Bare(self.data * other, (self,), (other,))

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, power):
        return Bare(self.data**power, (self,), (power * self.data ** (power - 1),))

    def __neg__(self):
        return self * -1.0

    def __sub__(self, other):
        return self + -other

    def __truediv__(self, other):
        return self * other**-1

    def exp(self):
        result = math.exp(self.data)
        return Bare(result, (self,), (result,))

    def log(self):
        return Bare(math.log(self.data), (self,), (1 / self.data,))

    def relu(self):
        return Bare(max(self.data, 0.0), (self,), (float(self.data > 0),))

    def backward(self):
        order, seen = [], set()

        def visit(node):
            seen.add(node)
            for source in node.inputs:
                if source not in seen:
                    visit(source)
            order.append(node)

        visit(self)
        self.grad = 1.0
        for node in reversed(order):
            for source, slope in zip(node.inputs, node.slopes):
                source.grad += slope * node.grad
