"""The model file, and writing one."""

import json
from pathlib import Path
from typing import Any

from autograd.support.files import PathLike, write_atomically
from autograd.support.scalars import as_number
from nn.activations import name_of, resolve
from nn.parameters import has_stock_forward, is_stock
from nn.training.labels import checked_classes
from nn.training.schema import Schema

FORMAT = "gradwalk-model"
VERSION = 2

_SCHEMA_KEYS = ("classes", "levels", "threshold", "input_names", "output_names")


def save(model: Any, path: PathLike) -> Path:
    try:
        layers = _layers(model)
        inputs, outputs = model.n_inputs, len(layers[-1]["weights"])
        header = {"format": FORMAT, "version": VERSION, "kind": type(model).__name__}
        header |= {key: getattr(model.data_schema, key) for key in _SCHEMA_KEYS}
        header["classes"] = checked_classes(model.classes, outputs)
        checked_schema(header, inputs, outputs)
        content = _laid_out(header, layers).encode()
    except (TypeError, ValueError) as error:
        raise ValueError(f"this {type(model).__name__} could not be loaded back: {error}") from None
    return write_atomically(path, content)


def checked_schema(document: dict[str, Any], inputs: int, outputs: int) -> Schema:
    """What a file says about the data of a model of that size."""
    if document["threshold"] is not None:
        as_number(document["threshold"], "threshold must be a number or null")
    counts = {"classes": max(outputs, 2), "levels": 2, "input_names": inputs}
    for key, count in (*counts.items(), ("output_names", outputs)):
        if (entries := document[key]) is None:
            continue
        if not isinstance(entries, list):
            raise ValueError(f"{key} must be a list, or null")
        if not all(isinstance(entry, str) for entry in entries):
            if key.endswith("names"):
                raise ValueError(f"{key} must be text")
            for entry in entries:
                as_number(entry, f"{key} must be all text or all numbers")
        if not len(entries) == len(set(entries)) == count:
            raise ValueError(f"{key} must hold {count} distinct entries")
    if document["levels"] and outputs > 1:
        raise ValueError("only a model with one output has levels")
    return Schema(**{key: document[key] for key in _SCHEMA_KEYS})


def _layers(model: Any) -> list[dict[str, Any]]:
    """An entry for each layer, if the file can hold all that there is to the model."""
    parts = vars(model).get("layers", [model]) if has_stock_forward(model) else []
    layers = [vars(part).get("neurons", [part]) for part in parts]
    neurons = [neuron for layer in layers for neuron in layer]
    if not is_stock(model):
        own = [n.activation for n in neurons if callable(getattr(n, "activation", None))]
        raise ValueError(
            f"its activation {name_of(own[0])} is your own code; keep model.weights()"
            if own
            else "its forward() is your own code; use pickle, or keep each parameter's .data"
        )
    if any(len({(n.activation, n.b is None) for n in layer}) > 1 for layer in layers):
        raise ValueError("the neurons of one layer differ in their activation, or in having a bias")
    held = [p for neuron in neurons for p in (*neuron.w, neuron.b) if p is not None]
    if len(held) != len(model.parameters()) or len(held) != len(set(held)):
        raise ValueError("it has shared weights, or parameters beyond its neurons' own")
    for layer, width in zip(layers, [model.n_inputs, *map(len, layers)]):
        if any(len(neuron.w) != width for neuron in layer):
            raise ValueError("a layer's weights must be rows of one length, that of its input")
    return [
        {
            "activation": resolve(part.activation, whole_layer=True),
            "biases": None if layer[0].b is None else [neuron.b.data for neuron in layer],
            "weights": [[w.data for w in neuron.w] for neuron in layer],
        }
        for part, layer in zip(parts, layers)
    ]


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
