"""From a scalar function to a batched NumPy program.

`tracing` records the function on symbols, `grouping` collects the nodes that can share an array,
`writing` turns the groups into source text, and `program` runs it.
"""

from autograd.compiler.compiled import compile

__all__ = ["compile"]
