"""The record of what `fit` learned about the data, and matching later tables to it by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autograd.support.reports import listed


@dataclass(frozen=True)
class Schema:
    classes: Any = None  # the labels that the outputs stand for, in order
    levels: list[Any] | None = None  # the two numbers, other than 0 and 1, that a lone output met
    threshold: float | None = None  # where a lone output divides its two classes or levels
    input_names: list[str] | None = None  # the columns of X
    output_names: list[str] | None = None  # the columns of y
    width: int | None = None  # of the longest row

    @property
    def labels(self) -> Any:
        """What `classify` answers with, or None for indices."""
        return self.levels if self.classes is None else self.classes


def schema_in(attributes: dict[str, Any]) -> Schema:
    """A model's record. One that release 0.1.0 pickled has it in four loose attributes."""
    return attributes.get("data_schema") or Schema(
        classes=attributes.get("classes"),
        threshold=attributes.get("class_threshold"),
        input_names=attributes.get("input_names"),
        width=attributes.get("trained_width"),
    )


def column_names(table: Any, numbered: bool = False) -> list[str] | None:
    """The distinct names in a DataFrame or in one of its rows. Numbers count if `numbered`."""
    if not hasattr(table, "iloc"):
        return None
    names = [str(name) if numbered else name for name in table.axes[-1]]
    distinct = len(set(names)) == len(names)
    return names if distinct and all(isinstance(name, str) for name in names) else None


def by_name(table: Any, expected: list[str] | None, what: str, numbered: bool = False) -> Any:
    """A DataFrame, or one of its rows, with its columns in the order that training had them."""
    names = column_names(table, numbered)
    if not (expected and names) or names == expected:
        return table
    place, known = {name: i for i, name in enumerate(names)}, set(expected)
    lacking = [name for name in expected if name not in place]
    extra = [name for name in names if name not in known]
    if lacking or extra:
        faults = [f"lacks {quoted(lacking)}"] * bool(lacking)
        faults += [f"also has {quoted(extra)}"] * bool(extra)
        raise ValueError(
            f"{what} must have the columns that the model was trained on, but it "
            f"{' and '.join(faults)}; to go by position, pass an array"
        )
    return table.take([place[name] for name in expected], axis=table.ndim - 1)


def quoted(items: Sequence[Any]) -> str:
    return listed([repr(item) for item in items], most=12)
