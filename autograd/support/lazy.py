"""Public names that are imported on first use, so that a package starts without its libraries."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def on_first_use(
    package: dict[str, Any], **modules: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for the package with these globals, given each name's module."""

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        package[name] = getattr(import_module(f"{package['__name__']}.{modules[name]}"), name)
        return package[name]

    return load, lambda: sorted({*package, *modules})
