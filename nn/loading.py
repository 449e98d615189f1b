"""Reading a model file. It holds numbers and names only, so loading never runs code."""

import json
from pathlib import Path
from typing import Any

from autograd.support.files import PathLike
from nn.layers import Layer
from nn.mlp import MLP
from nn.module import Module
from nn.saving import FORMAT, VERSION, checked_schema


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
        if version == 1:
            document |= {"levels": None, "output_names": None}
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
    model.data_schema = checked_schema(document, network.sizes[0], network.sizes[-1])
    return model
