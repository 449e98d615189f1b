"""The engine's own errors."""


class DomainError(ValueError):
    """An operation has no finite real result, or no finite gradient."""


class TraceError(ValueError):
    """A function does something that `compile` cannot record."""


class StaleGraphError(ValueError):
    """A graph is asked about numbers that have changed since it was recorded."""
