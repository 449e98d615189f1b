"""Update rules. Each is written once, on arrays, for both `step()` and `fit`."""

import struct
from collections.abc import Iterable

import numpy as np

from autograd import DomainError, Value
from autograd.support.scalars import as_number, described
from autograd.support.tables import Array


class Optimizer:
    """Subclass it and define `update`. Each row of `state` holds a number for every parameter."""

    def __init__(self, parameters: Iterable[Value], lr: float, memory: int = 0) -> None:
        expected = "an optimiser takes a list of autograd.Values, such as model.parameters()"
        if not isinstance(parameters, Iterable):
            raise TypeError(f"{expected}, not {described(parameters)}")
        listed = list(parameters)
        for parameter in listed:
            if not isinstance(parameter, Value):
                raise TypeError(f"{expected}, but this one holds {described(parameter)}")
            if parameter.op:
                raise TypeError(
                    f"an optimiser moves leaves, but {parameter!r} is the result of "
                    f"{parameter.op.name}; make a leaf of it with Value(v.data)"
                )
        if not listed:
            raise ValueError("there are no parameters to optimise")
        self.parameters = list(dict.fromkeys(listed))
        self.lr = within(lr, "lr", np.inf)
        self.state = np.zeros((memory, len(self.parameters)))
        self.steps = 0

    def update(self, weights: Array, gradient: Array, state: Array) -> None:
        """Change `weights` and `state` in place. `gradient` may be used as scratch space."""
        raise NotImplementedError

    def step(self) -> None:
        """Move each parameter against its `.grad`. If any would overflow, none moves."""
        weights, state = weights_of(self.parameters), self.state.copy()
        with np.errstate(all="ignore"):
            self.update(weights, _array([p.grad for p in self.parameters]), state)
        if not (np.isfinite(weights).all() and np.isfinite(state).all()):
            raise DomainError(f"this step overflows; try a rate smaller than {self.lr:g}")
        self.state, self.steps = state, self.steps + 1
        assign(self.parameters, weights)

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = 0.0


class SGD(Optimizer):
    """w ← w − lr·g. With momentum, v ← momentum·v + g takes the place of g."""

    def __init__(self, parameters: Iterable[Value], lr: float = 0.1, momentum: float = 0.0) -> None:
        self.momentum = within(momentum, "momentum", 1)
        super().__init__(parameters, lr, memory=1)

    def update(self, weights: Array, gradient: Array, state: Array) -> None:
        if self.momentum:
            velocity = state[0]
            velocity *= self.momentum
            velocity += gradient
            gradient[:] = velocity
        gradient *= self.lr
        weights -= gradient


class Adam(Optimizer):
    """Steps by the gradient's running mean over its running root mean square (Kingma and Ba)."""

    def __init__(
        self,
        parameters: Iterable[Value],
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        if np.shape(betas) != (2,):
            raise TypeError(f"betas is a pair of numbers, not {betas!r}")
        self.betas = within(betas[0], "a beta", 1), within(betas[1], "a beta", 1)
        self.eps = within(eps, "eps", np.inf)
        super().__init__(parameters, lr, memory=2)

    def update(self, weights: Array, gradient: Array, state: Array) -> None:
        mean, square, t = state[0], state[1], self.steps + 1
        beta1, beta2 = self.betas
        scratch = (1 - beta1) * gradient
        mean *= beta1
        mean += scratch
        gradient *= gradient
        gradient *= 1 - beta2
        square *= beta2
        square += gradient
        # Both averages start at 0, so each is divided by its own 1 − βᵗ. To save passes over the
        # arrays, the two divisors are folded into the rate and into eps.
        root = (1 - beta2**t) ** 0.5
        spread = np.sqrt(square, out=scratch)
        spread += self.eps * root
        move = np.divide(mean, spread, out=scratch)
        move *= self.lr * root / (1 - beta1**t)
        weights -= move


def weights_of(parameters: Iterable[Value]) -> Array:
    return _array([p._data for p in parameters])


def assign(parameters: Iterable[Value], weights: Array) -> None:
    """Put an array's numbers, which must be finite, into Values."""
    for parameter, weight in zip(parameters, weights.tolist()):
        parameter._data = weight


def _array(numbers: list[float]) -> Array:
    """As np.array, in a third of the time."""
    return np.frombuffer(bytearray(struct.pack(f"{len(numbers)}d", *numbers)))


def within(setting: float, name: str, limit: float) -> float:
    number = as_number(setting, f"{name} must be a number")
    if not 0 <= number < limit:
        below = f" and below {limit:g}" if limit < np.inf else ""
        raise ValueError(f"{name} must be at least 0{below}, not {setting}")
    return number
