"""Printing instructions as a NumPy function that a person can read, and run."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler import instructions as kinds
from autograd.compiler.elementwise import is_comparison
from autograd.compiler.instructions import Instruction, in_order

_LONGEST_LITERAL = 48
_LONGEST_PHRASE = 60
_MEANINGS = {"p": "the parameters", "c": "the Values closed over"}

COMPARISON, SUM, PRODUCT, SIGNED, POWER, ATOM = range(6)
# For each operator: its text, how tightly it binds, and how tightly each operand must.
_OPERATORS: dict[Any, tuple[Any, ...]] = {
    np.add: ("{} + {}", SUM, SUM, PRODUCT),
    np.subtract: ("{} - {}", SUM, SUM, PRODUCT),
    np.multiply: ("{} * {}", PRODUCT, PRODUCT, SIGNED),
    np.divide: ("{} / {}", PRODUCT, PRODUCT, SIGNED),
    np.negative: ("-{}", SIGNED, POWER),
    np.power: ("{} ** {}", POWER, ATOM, SIGNED),
    np.less: ("({} < {})", ATOM, SUM, SUM),
    np.less_equal: ("({} <= {})", ATOM, SUM, SUM),
    np.greater: ("({} > {})", ATOM, SUM, SUM),
    np.equal: ("({} == {})", ATOM, SUM, SUM),
    np.not_equal: ("({} != {})", ATOM, SUM, SUM),
}


class Phrase(NamedTuple):
    text: str
    binding: int = ATOM
    is_boolean: bool = False  # Python's True, where the program has a 1

    def within(self, binding: int = COMPARISON) -> str:
        text, own = (f"1.0 * {self.text}", PRODUCT) if self.is_boolean else self[:2]
        return text if own >= binding else f"({text})"


def source(arguments: Sequence[kinds.Argument], results: Sequence[Instruction]) -> str:
    """`program(*arguments)`, which returns the outputs and then any gradient."""
    printer = _Printer(results)
    body = "".join(f"    {line}\n" if line else "\n" for line in printer.lines)
    inputs = [x.variable for x in arguments if x.batched]
    if printer.counts_rows:
        body = f"    rows = {f'{inputs[0]}.shape[1]' if inputs else 1}\n{body}"
    meanings = [f"{' and '.join(inputs)}: a column for each sample"] * bool(inputs)
    meanings += [f"{x.variable}: {_MEANINGS[x.variable]}" for x in arguments if not x.batched]
    return (
        "\n\n".join(filter(None, ["\n".join(printer.imports), "\n".join(printer.constants)]))
        + f"\n\n\ndef program({', '.join(x.variable for x in arguments)}):\n"
        + f'    """{"; ".join(meanings)}."""\n{body}'
        + "".join(["\n\n" * bool(printer.long_constants), *printer.long_constants])
    )


class _Printer:
    def __init__(self, results: Sequence[Instruction]) -> None:
        self.lines: list[str] = []
        self.constants: list[str] = []
        self.long_constants: list[str] = []  # these go last, out of the reader's way
        self.imports = {"import numpy as np": None}
        self.counts_rows = False
        self._stems: Counter[str] = Counter()
        self._variables: dict[Instruction, str] = {}
        self._phrases: dict[Instruction, Phrase] = {}
        forward = in_order(results[:1])
        program = in_order(results)
        uses = Counter([*results, *[x for each in program for x in each.operands]])
        is_backward = False
        for each in program:
            if each.serial > forward[-1].serial and not is_backward:
                self.lines += "", "# Backward: dz is the result's gradient with respect to z"
                is_backward = True
            phrase = self._phrase(each)
            is_view = isinstance(each, kinds.Slice | kinds.Reshape) and (
                self._phrases[each.operands[0]].text.isidentifier()
            )
            is_wanted = each.name or (uses[each] > 1 and not is_view) or each is results[0]
            is_plain = isinstance(each, kinds.Number) or phrase.text.isidentifier()
            if (is_wanted or len(phrase.text) > _LONGEST_PHRASE) and not is_plain:
                outer = isinstance(each, kinds.Product) and each.flips[1] and not each.by_sample
                comment = "  # outer products, summed" * outer
                self.lines.append(f"{self._variable(each)} = {phrase.within()}{comment}")
                phrase = Phrase(self._variables[each])
            self._phrases[each] = phrase
        self.lines.append(f"return {', '.join(self._phrases[x].within() for x in results)}")

    def _fresh(self, label: str | None) -> str:
        """Only a label's leading letters get in, and a number follows: no label becomes code."""
        letters = re.match(r"[A-Za-z]{1,12}", label or "")
        stem = letters[0] if letters and letters[0][0] != "d" else "v"  # d marks a gradient
        self._stems[stem] += 1
        return f"{stem}{self._stems[stem]}"

    def _variable(self, each: Instruction) -> str:
        if not isinstance(each.name, Instruction):
            name = self._fresh(each.name)
        elif (of := self._phrases.get(each.name)) and of.text.isidentifier():
            name = f"d{of.text}"
            self._stems[name] += 1
            name = name if self._stems[name] == 1 else f"{name}_{self._stems[name]}"
        else:
            name = self._fresh(None)
        self._variables[each] = name
        return name

    def _constant(self, stem: str, array: Any) -> str:
        name = self._fresh(stem)
        line = f"{name} = np.array({array.tolist()})"
        if array.size > _LONGEST_LITERAL:
            self.long_constants.append(f"{line}\n")
        else:
            self.constants.append(line)
        return name

    def _index(self, place: Any) -> str:
        if isinstance(place, slice):
            return f"{place.start}:{place.stop}"
        return self._constant("i", place)

    def _shape(self, each: Instruction) -> str:
        self.counts_rows |= each.batched
        return f"({each.size}, {'rows' if each.batched else 1})"

    def _phrase(self, each: Instruction) -> Phrase:
        operands = [self._phrases[x] for x in each.operands]
        first = operands[0].within(ATOM) if operands else ""
        match each:
            case kinds.Argument():
                return Phrase(each.variable)
            case kinds.Number():
                text = repr(each.value).removesuffix(".0")
                return Phrase(text, SIGNED if text[0] == "-" else ATOM)
            case kinds.Constant():
                return Phrase(self._constant("k", each.values))
            case kinds.Call():
                return self._call(each, operands)
            case kinds.Spread():
                return Phrase(f"np.full({self._shape(each)}, {operands[0].within()}, float)")
            case kinds.Slice():
                return Phrase(f"{first}[{self._index(each.rows)}]")
            case kinds.Pick():
                return Phrase(f"{first}[{self._index(each.index)}]")
            case kinds.Reshape():
                shape = (*each.shape[:-1], -1 if each.batched else each.shape[-1])
                return Phrase(f"{first}.reshape{shape}")
            case kinds.SumOfSamples():
                return Phrase(f"{first}.sum(1, keepdims=True)")
            case kinds.Reduce():
                return self._reduce(each, first)
            case kinds.Product():
                return self._product(each, operands)
            case kinds.Lookup():
                positions = f"{operands[1].within(ATOM)}.astype(int)"
                return Phrase(f"np.take_along_axis({operands[0].within()}, {positions}, 0)")
            case kinds.Deposit():
                return self._deposit(each, operands)
            case kinds.Assemble():
                return self._assemble(each, operands)
        raise NotImplementedError(each)

    def _call(self, each: kinds.Call, operands: list[Phrase]) -> Phrase:
        function = each.function
        if function in _OPERATORS:
            if function is np.multiply and not operands[0].is_boolean:  # a mask needs no 1.0
                operands[1] = operands[1]._replace(is_boolean=False)
            template, binding, *needs = _OPERATORS[function]
            text = template.format(*map(Phrase.within, operands, needs))
            return Phrase(text, binding, is_comparison(each))
        name = function.__name__
        if not hasattr(np, name):
            self.imports[f"from scipy.special import {name}"] = None
        prefix = "np." * hasattr(np, name)
        return Phrase(f"{prefix}{name}({', '.join(map(Phrase.within, operands))})")

    def _reduce(self, each: kinds.Reduce, array: str) -> Phrase:
        method = {"add": "sum", "maximum": "max", "minimum": "min"}[each.function.__name__]
        outer, count, inner = each.axes
        if outer == inner == 1:
            return Phrase(f"{array}.{method}(0, keepdims=True)")
        if outer == 1:
            return Phrase(f"{array}.reshape({count}, {inner}, -1).{method}(0)")
        reduced = f"{array}.reshape({outer}, {count}, -1).{method}(1)"
        return Phrase(reduced if inner == 1 else f"{reduced}.reshape({each.size}, -1)")

    def _product(self, each: kinds.Product, operands: list[Phrase]) -> Phrase:
        if each.by_sample:
            a, b = (operand.within() for operand in operands)
            return Phrase(f'np.einsum("{each.subscripts}", {a}, {b})')
        transposed = ".T" if len(each.shape) == 2 else ".mT"
        a, b = (x.within(ATOM) + transposed * flip for x, flip in zip(operands, each.flips))
        return Phrase(f"{a} @ {b}", PRODUCT)

    def _deposit(self, each: kinds.Deposit, operands: list[Phrase]) -> Phrase:
        name, (amounts, positions) = self._variable(each), operands
        shape = self._shape(each)
        columns = "np.arange(rows)" if each.batched else "0"
        index = f"({positions.within(ATOM)}.astype(int), {columns})"
        self.lines.append(f"{name} = np.zeros({shape})")
        self.lines.append(f"np.add.at({name}, {index}, {amounts.within()})")
        return Phrase(name)

    def _assemble(self, each: kinds.Assemble, operands: list[Phrase]) -> Phrase:
        name = self._variable(each)
        self.lines.append(f"{name} = np.{'zeros' if each.gaps else 'empty'}({self._shape(each)})")
        for i, (place, piece) in enumerate(zip(each.places, operands)):
            sign = "=" if i < each.apart else "+="
            self.lines.append(f"{name}[{self._index(place)}] {sign} {piece.within()}")
        return Phrase(name)
