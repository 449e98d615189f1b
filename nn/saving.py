"""Models as JSON files. Loading reads numbers and names only, and never runs code."""

import json
from pathlib import Path
from typing import Any

from autograd.support.files import PathLike, write_atomically
from autograd.support.scalars import as_number
from nn.activations import name_of
from nn.layers import Layer, Neuron
from nn.mlp import MLP, is_stock
from nn.module import Module

FORMAT = "gradwalk-model"
VERSION = 1


def save(model: Module, path: PathLike) -> Path:
    layers = _layers(model)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "kind": type(model).__name__,
        "classes": model.classes,
        "threshold": model.class_threshold,
        "input_names": model.input_names,
    }
    entries = [
        {
            "activation": activation,
            "biases": None
            if neurons[0].b is None
            else [n.b.data for n in neurons if n.b is not None],
            "weights": [[w.data for w in neuron.w] for neuron in neurons],
        }
        for activation, neurons in layers
    ]
    try:
        content = _laid_out(header, entries).encode()
        _model(json.loads(content))
    except (TypeError, ValueError) as error:
        raise ValueError(f"this model could not be loaded back: {error}") from None
    return write_atomically(path, content)


def load(path: PathLike) -> Any:
    """The MLP, Layer or Neuron that was saved there."""
    content = Path(path).expanduser().read_bytes()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged or is not a gradwalk model: not JSON ({error})"
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{path} is not a gradwalk model: it lacks "format": "{FORMAT}"')
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than the {VERSION} that this gradwalk "
            "reads; upgrade gradwalk"
        )
    try:
        if type(version) is not int or version < 1:
            raise ValueError(f"its version is {version!r:.40}")
        return _model(document)
    except KeyError as key:
        raise ValueError(f"{path} is damaged: it lacks {key}") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def _model(document: dict[str, Any]) -> Module:
    entries, kind = document["layers"], document["kind"]
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError("layers must be a list of objects")
    weights = [(entry["weights"], entry["biases"]) for entry in entries]
    activations = [str(entry["activation"])[:40] for entry in entries]
    network = MLP.from_layers(weights, activations)
    model: Module = network
    if kind == "Layer" and len(entries) == 1:
        model = Layer.from_weights(*weights[0], activations[0])
    elif kind == "Neuron" and network.sizes[1:] == [1]:
        model = network.layers[0].neurons[0]
        model.rename("", "y")
    elif kind != "MLP":
        raise ValueError(f"its layers do not make a {kind!r:.40}")
    _check_extras(document, network.sizes[0], network.sizes[-1])
    model.classes, model.input_names = document["classes"], document["input_names"]
    model.class_threshold = document["threshold"]
    return model


def _check_extras(document: dict[str, Any], inputs: int, outputs: int) -> None:
    if document["threshold"] is not None:
        as_number(document["threshold"], "threshold must be a number or null")
    for key, count in (("classes", max(outputs, 2)), ("input_names", inputs)):
        names = document[key]
        if names is None:
            continue
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            if key == "input_names" or not isinstance(names, list):
                raise ValueError(f"{key} must be a list of names, or null")
            for name in names:
                as_number(name, "classes must be all text or all numbers")
        if not len(names) == len(set(names)) == count:
            raise ValueError(f"{key} must hold {count} distinct entries")


def _layers(model: Module) -> list[tuple[Any, list[Neuron]]]:
    """Each layer's activation and neurons, if the file can hold all that there is to the model."""
    parts: list[Any] = model.layers if type(model) is MLP else [model]
    layers = [
        (p.activation, p.neurons if type(p) is Layer else [p])
        for p in parts
        if type(p) in (Layer, Neuron)
    ]
    neurons = [neuron for _, members in layers for neuron in members]
    held = [p for neuron in neurons for p in (*neuron.w, neuron.b) if p is not None]
    reason = ""
    if own := [n.activation for n in neurons if not isinstance(n.activation, str)]:
        reason = f"its activation {name_of(own[0])} is your own code; keep model.weights()"
    elif not is_stock(model):
        reason = "its forward() is your own code; use pickle, or keep each parameter's .data"
    elif any(len({(n.activation, n.b is None) for n in members}) > 1 for _, members in layers):
        reason = "the neurons of one layer differ in their activation, or in having a bias"
    elif len(held) != len(model.parameters()) or len(held) != len(set(held)):
        reason = "it has shared weights, or parameters beyond its neurons' own"
    if reason:
        raise ValueError(f"this {type(model).__name__} could not be loaded back: {reason}")
    return layers


def _json(content: Any) -> str:
    return json.dumps(content, ensure_ascii=False, allow_nan=False)


def _laid_out(header: dict[str, Any], entries: list[dict[str, Any]]) -> str:
    """JSON with a neuron to a line. Python writes each float so that it reads back exactly."""
    layers = ",\n".join(
        f'    {{\n      "activation": {_json(entry["activation"])},\n'
        f'      "biases": {_json(entry["biases"])},\n      "weights": [\n        '
        + ",\n        ".join(map(_json, entry["weights"]))
        + "\n      ]\n    }"
        for entry in entries
    )
    fields = "".join(f"  {_json(key)}: {_json(content)},\n" for key, content in header.items())
    return f'{{\n{fields}  "layers": [\n{layers}\n  ]\n}}\n'
