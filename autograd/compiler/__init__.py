"""From a scalar function to a batched NumPy program.

`trace` records the function on symbols and `rewrite` reduces that to what it computes. `group`
collects the nodes that can share an array, and `forward` and `gradient` turn the groups into
`instructions`. `source` prints those, `buffers` runs them, and `program` adds the checks.
"""

from autograd.compiler.compiled import compile

__all__ = ["compile"]
