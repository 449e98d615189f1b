"""Update rules. Each is written once, on arrays, for both `step()` and `fit`."""

from collections.abc import Iterable

import numpy as np

from autograd import DomainError, Value
from autograd.support.scalars import as_number
from autograd.support.tables import Array


class Optimizer:
    """Subclass it and define `update`. Each row of `state` holds a number for every parameter."""

    def __init__(self, parameters: Iterable[Value], lr: float, memory: int = 0) -> None:
        if not isinstance(parameters, Iterable):
            raise TypeError("an optimiser takes a list of Values, such as model.parameters()")
        listed = list(parameters)
        if not all(isinstance(p, Value) and p.op is None for p in listed):
            raise TypeError("an optimiser takes leaf Values, such as model.parameters()")
        if not listed:
            raise ValueError("there are no parameters to optimise")
        self.parameters = list(dict.fromkeys(listed))
        self.lr = _within(lr, "lr", np.inf)
        self.state = np.zeros((memory, len(self.parameters)))
        self.steps = 0

    def update(self, weights: Array, gradient: Array, state: Array) -> None:
        """Change `weights` and `state` in place. `gradient` may be used as scratch space."""
        raise NotImplementedError

    def step(self) -> None:
        """Move each parameter against its `.grad`. If any would overflow, none moves."""
        weights = np.array([p.data for p in self.parameters])
        state, steps = self.state.copy(), self.steps
        with np.errstate(all="ignore"):
            self.update(weights, np.array([p.grad for p in self.parameters], float), state)
        if not (np.isfinite(weights).all() and np.isfinite(state).all()):
            self.steps = steps
            raise DomainError(f"this step overflows; try a rate smaller than {self.lr:g}")
        self.state = state
        assign(self.parameters, weights)

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = 0.0


class SGD(Optimizer):
    """w ← w − lr·g. With momentum, v ← momentum·v + g takes the place of g."""

    def __init__(self, parameters: Iterable[Value], lr: float = 0.1, momentum: float = 0.0) -> None:
        self.momentum = _within(momentum, "momentum", 1)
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
        self.betas = _within(betas[0], "a beta", 1), _within(betas[1], "a beta", 1)
        self.eps = _within(eps, "eps", np.inf)
        super().__init__(parameters, lr, memory=2)

    def update(self, weights: Array, gradient: Array, state: Array) -> None:
        self.steps += 1
        mean, square = state[0], state[1]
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
        root = (1 - beta2**self.steps) ** 0.5
        spread = np.sqrt(square, out=scratch)
        spread += self.eps * root
        move = np.divide(mean, spread, out=scratch)
        move *= self.lr * root / (1 - beta1**self.steps)
        weights -= move


def assign(parameters: Iterable[Value], weights: Array) -> None:
    """Put an array's numbers into Values."""
    for parameter, weight in zip(parameters, weights.tolist()):
        parameter.data = weight


def _within(setting: float, name: str, limit: float) -> float:
    number = as_number(setting, f"{name} must be a number")
    if not 0 <= number < limit:
        below = f" and below {limit:g}" if limit < np.inf else ""
        raise ValueError(f"{name} must be at least 0{below}, not {setting}")
    return number
