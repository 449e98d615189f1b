"""The array operations that groups become: elementwise, reduction and matrix product.

Each returns its forward code, and a function that sends a gradient back to its operands.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from autograd.compiler.blocks import Block
from autograd.compiler.code import PRODUCT, SIGNED, Code, Scaled, derivative_code, value_code
from autograd.op import Op


class Operation(NamedTuple):
    code: Code
    wanted: bool
    backward: Callable[[Scaled, Code], None]  # takes the gradient, and the result by its name


def elementwise(op: Op, operands: Sequence[Block]) -> Operation:
    codes = [block.code for block in operands]
    code = value_code(op, codes)
    # A custom rule may ignore an operand, but the result still has an entry for each of its rows.
    code = code.spread(max(c.size for c in codes), any(c.batched for c in codes))

    def backward(gradient: Scaled, result: Code) -> None:
        for position, block in enumerate(operands):
            if block.wanted:
                local = derivative_code(op, position, codes, result)
                if local != Scaled(0.0) or not op.flat:
                    block.receive(gradient.times(local), code)

    return Operation(code, any(block.wanted for block in operands), backward)


def reduction(block: Block, count: int, size: int, method: str) -> Operation:
    """The `sum` or `max` of each run of `count` rows, giving `size` rows."""
    batched = block.code.batched
    rows = block.code.spread(count * size, batched)
    if size == 1:
        text = f"{rows.atom}.{method}(0, keepdims=True)"
    else:
        text = f"{rows.atom}.reshape({size}, {count}, -1).{method}(1)"

    def backward(gradient: Scaled, _result: Code) -> None:
        array = gradient.array
        if array and array.size > 1:
            repeated = f"{array.atom}.repeat({count}, 0)"
            gradient = Scaled(gradient.scale, Code(repeated, count * size, array.batched))
        block.receive(gradient, rows)

    return Operation(Code(text, size, batched), block.wanted, backward)


def product(left: Block, right: Block, shape: tuple[int, int, int]) -> Operation:
    """An m × k matrix times a k × n one, for `shape` (m, k, n). Both come and go flat, by rows."""
    m, k, n = shape
    listing, stacked, batched = left.listing, left.code.batched, right.code.batched
    transpose = ".mT" if stacked else ".T"

    def matrix(code: Code, height: int, width: int, shared: bool = False) -> Code:
        if stacked:
            return Code(f"stack({code.text}, {height}, {width})")
        if width == 1:
            return code
        # A matrix that all samples share multiplies them in one go, side by side as columns.
        return Code(f"{code.atom}.reshape({height}, {width if shared else -1})")

    def flat(code: Code, height: int, width: int, batched: bool) -> Code:
        if stacked:
            return Code(f"unstack({code.text})", height * width, True)
        if width == 1:
            return Code(code.text, height, batched, code.binding)
        return Code(f"{code.atom}.reshape({height * width}, -1)", height * width, batched)

    weights = listing.assign(listing.name("W"), matrix(left.code, m, k, shared=True)).text
    inputs = matrix(right.code, k, n)
    if stacked or n > 1:
        inputs = listing.assign(listing.name("X"), inputs)

    def backward(gradient: Scaled, _result: Code) -> None:
        delta = matrix(gradient.code().spread(m * n, batched), m, n)
        if not delta.text.isidentifier():
            delta = listing.assign(f"d{listing.name('z')}", delta)
        if left.wanted:
            outer = Code(f"{delta.text} @ {inputs.atom}{transpose}")
            outer = listing.assign(
                f"d{weights}", outer, "" if stacked else "outer products, summed"
            )
            left.receive(Scaled(1.0, flat(outer, m, k, False)), left.code)
        if right.wanted:
            back = Code(f"{weights}{transpose} @ {delta.text}", binding=PRODUCT)
            right.receive(Scaled(1.0, flat(back, k, n, batched)), right.code)

    forward = Code(f"{weights} @ {inputs.within(SIGNED)}", binding=PRODUCT)
    return Operation(flat(forward, m, n, batched), left.wanted or right.wanted, backward)


def with_ones(block: Block) -> Operation:
    """The array with a row of ones beneath it."""
    listing, (text, size, batched, *_) = block.listing, block.code
    shape = f"({size + 1}, {'rows' if batched else 1})"
    name = listing.name("X")
    listing.lines += f"{name} = np.ones_like({text}, shape={shape})", f"{name}[0:{size}] = {text}"

    def backward(gradient: Scaled, result: Code) -> None:
        rows = gradient.code().spread(result.size, batched).atom
        block.receive(Scaled(1.0, Code(f"{rows}[0:{size}]", size, batched)), block.code)

    return Operation(Code(name, size + 1, batched), block.wanted, backward)
