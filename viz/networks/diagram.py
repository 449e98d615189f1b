"""`network`: a model as circles and weighted links. This file decides what is shown."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from autograd import Value
from autograd.support.scalars import described
from autograd.text import check_digits, number
from autograd.walking.recording import Recording
from nn import MLP, Layer, Neuron
from nn.activations import name_of
from nn.layers import positive
from nn.module import as_inputs, as_list
from viz.figures.figure import Figure
from viz.networks.circles import Column, Link, Unit, draw_columns

MAX_LINKS = 20_000


def network(
    model: MLP | Layer | Neuron,
    sample: Any = None,
    loss: Callable[..., Value] | None = None,
    target: Any = None,
    *,
    inputs: Iterable[Any] | None = None,
    outputs: Iterable[Any] | None = None,
    max_neurons: int | None = None,
    digits: int = 4,
) -> Figure:
    """A link's width shows the size of its weight, and its colour the sign. The weights of a
    small layer are written over their links.

    With a `sample`, each neuron shows its activation. With a `loss` too, each link shows its
    weight's gradient; it is called as `loss(output)`, or `loss(output, target)` given a target.
    `inputs` and `outputs` are names. Of a layer wider than `max_neurons`, the ends are drawn.
    """
    layers = _layers(model)
    sizes = [len(layers[0][0].w), *map(len, layers)]
    limit = (6 if loss else 10) if max_neurons is None else positive(max_neurons, "max_neurons")
    shown = [_ends(size, limit) for size in sizes]
    if sum(len(a) * len(b) for a, b in pairwise(shown)) > MAX_LINKS:
        raise ValueError(f"that is more than {MAX_LINKS:,} links to draw; lower max_neurons")
    check_digits(digits)

    if outputs is None and len(model.classes or ()) == sizes[-1]:
        outputs = model.classes
    captions = {
        0: _names(model.data_schema.input_names if inputs is None else inputs, sizes[0], "input")
    }
    captions[len(layers)] = _names(outputs, sizes[-1], "output")
    activations = [] if sample is None else _forward(model, sample)
    recording = _backward(activations, loss, target)

    def link(weight: Value) -> Link:
        return Link(weight.label or "w", weight.data, recording.grad(weight) if recording else None)

    def unit(depth: int, i: int) -> Unit:
        value = activations[depth][i].data if activations else None
        caption = captions[depth][i] if captions.get(depth) else ""
        if depth == 0:
            return Unit(f"x{i + 1}", value, caption)
        neuron = layers[depth - 1][i]
        links = [link(neuron.w[j]) for j in shown[depth - 1]]
        return Unit(
            neuron.name, value, caption, links, None if neuron.b is None else link(neuron.b)
        )

    kinds = [name_of(layer.activation) for layer in getattr(model, "layers", [model])]
    columns = [
        Column(f"{size} {kind}", [unit(depth, i) for i in shown[depth]], size - len(shown[depth]))
        for depth, (size, kind) in enumerate(zip(sizes, ["input" + "s" * (sizes[0] > 1), *kinds]))
    ]
    return draw_columns(columns, number(recording.root.data, digits) if recording else None, digits)


def _layers(model: Any) -> list[list[Neuron]]:
    """A model with its own `forward` may be wired in any way, so a diagram of it could lie."""
    forward = getattr(type(model), "forward", None)
    if forward is Neuron.forward:
        return [[model]]
    if forward in (Layer.forward, MLP.forward):
        return [layer.neurons for layer in getattr(model, "layers", [model])]
    raise TypeError(
        f"network draws an MLP, a Layer or a Neuron, not {described(model)}; "
        "for a Value, or a model with its own forward, use viz.draw(loss)"
    )


def _ends(size: int, limit: int) -> Sequence[int]:
    if size <= limit:
        return range(size)
    return [*range((limit + 1) // 2), *range(size - limit // 2, size)]


def _names(names: Iterable[Any] | None, size: int, what: str) -> list[str]:
    if names is None:
        return []
    listed = [names] if isinstance(names, str) else [str(name) for name in as_list(names)]
    if len(listed) != size:
        raise ValueError(f"the model has {size} {what}(s), but got {len(listed)} name(s) for them")
    return listed


def _forward(model: Any, sample: Any) -> list[list[Value]]:
    """Every layer's outputs, the inputs first."""
    activations = [as_list(as_inputs(sample))]
    for layer in getattr(model, "layers", [model]):
        activations.append(as_list(layer(activations[-1])))
    return activations


def _backward(activations: list[list[Value]], loss: Any, target: Any) -> Recording | None:
    if loss is None and target is None:
        return None
    if not callable(loss):
        raise TypeError(
            "loss is a function of the model's output, as in network(model, x, nn.mse, target) "
            f"or network(model, x, lambda y: (y - 1) ** 2), not {type(loss).__name__}"
        )
    if not activations:
        raise ValueError("a loss needs a sample to be computed on: network(model, sample, loss)")
    last = activations[-1]
    output = last if len(last) > 1 else last[0]
    recording = Recording(loss(output) if target is None else loss(output, target))
    if activations[0][0] not in recording.data:
        raise ValueError("the loss does not depend on the output that it was given")
    return recording
