"""A program being written: its lines, its names and its constant arrays."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.code import PRODUCT, Code, value_code

_LONGEST_LITERAL = 48
_TERMS_PER_LINE = 16
_HELPERS = {
    "erfc": "def erfc(a):\n    return np.frompyfunc(math.erfc, 1, 1)(a).astype(float)",
    "stack": "def stack(a, m, n):  # an m by n matrix for each sample\n"
    "    return a.T.reshape(-1, m, n)",
    "unstack": "def unstack(a):\n    return a.reshape(len(a), -1).T",
}


class Listing:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.arrays: dict[str, Any] = {}
        self.width = 0  # floats held for each sample
        self._uses: Counter[str] = Counter()

    def name(self, label: str | None) -> str:
        """A fresh variable. Only a label's leading letters get in, so no label becomes code."""
        letters = re.match(r"[A-Za-z]{1,12}", label or "")
        stem = letters[0] if letters and letters[0][0] != "d" else "v"  # d marks a gradient
        self._uses[stem] += 1
        return f"{stem}{self._uses[stem]}"

    def assign(self, name: str, code: Code, comment: str = "") -> Code:
        self.lines.append(f"{name} = {code.text}" + (f"  # {comment}" if comment else ""))
        self.width += code.size * code.batched
        return Code(name, code.size, code.batched)

    def array(self, stem: str, array: Any) -> str:
        name = self.name(stem)
        self.arrays[name] = array
        return name

    def index(self, places: Sequence[int]) -> str:
        """A slice if the places are evenly spaced, else the name of an array of them."""
        first, last = places[0], places[-1]
        stride = places[1] - first if len(places) > 1 else 1
        if stride > 0 and list(places) == list(range(first, last + 1, stride)):
            return f"{first}:{last + 1}" + (f":{stride}" if stride > 1 else "")
        return self.array("i", np.array(places))

    def combine(self, codes: Sequence[Code], op: Any = ops.add) -> Code:
        """Their sum, say, a few terms to a line: Python cannot parse an endless one."""
        result = codes[0]
        for count, code in enumerate(codes[1:], 1):
            if count % _TERMS_PER_LINE == 0:
                result = self.assign(self.name("s"), result)
            if op is ops.add and code.text[0] == "-" and code.binding >= PRODUCT:
                result = value_code(ops.sub, (result, code._replace(text=code.text[1:])))
            else:
                result = value_code(op, (result, code))
        return result

    def source(self, arguments: Sequence[str], docstring: str) -> str:
        body = "".join(f"    {line}\n" if line else "\n" for line in self.lines)
        if "rows)" in body:
            body = f"    rows = {arguments[0]}.shape[1]\n{body}"
        helpers = [text for name, text in _HELPERS.items() if f"{name}(" in body]
        header = "import math\n\n" * ("erfc(" in body) + "import numpy as np"
        constants = "\n".join(
            f"{name} = np.array({array.tolist()})"
            if array.size <= _LONGEST_LITERAL
            else f"# {name} is a constant array of shape {array.shape}"
            for name, array in self.arrays.items()
        )
        function = f'def program({", ".join(arguments)}):\n    """{docstring}"""\n{body}'
        return "\n\n\n".join([f"{header}\n\n{constants}".rstrip(), *helpers, function])
