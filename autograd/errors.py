"""The engine's own errors."""

from collections.abc import Iterator
from contextlib import contextmanager


class DomainError(ValueError):
    """An operation has no finite real result, or no finite gradient."""


class BadIndexError(DomainError, IndexError):
    """An index is out of range, or is not a whole number."""


class TraceError(ValueError):
    """A function does something that `compile` cannot record."""


class StaleGraphError(ValueError):
    """A graph is asked about numbers that have changed since it was recorded."""


@contextmanager
def at_row(row: int | None) -> Iterator[None]:
    """Name the row of data, if there is one, in a DomainError raised within."""
    try:
        yield
    except DomainError as error:
        raise (error if row is None else type(error)(f"row {row}: {error}")) from None
