"""From tokens to syntax trees.

`ast` settles precedence, but it never sees the user's own names: it would merge `ℓ` with `l`,
alter Thai and reject `x₁` and `lambda`. It parses a stand-in with one token on each line, so a
node's line number leads back to what was typed.
"""

import ast
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple
from unicodedata import normalize

from viz.formulas.tokens import Token, brief, tokens

DEEPEST_BRACKETS = 100
MOST_OPERATORS = 500  # in one statement; with the above, this keeps `ast` within its stack

_OPERANDS = ("number", "name")
_OPERATORS = ("+", "-", "*", "/", "**", "~", "exponent")
_PAIRS = ("()", "[]", "{}", "||")
_STAND_INS = {"number": "0", "name": "x", "exponent": "**0", "|(": "x(", "|)": ")"}


class Statement(NamedTuple):
    """`targets = tree`. There may be no target, or several for a softmax."""

    targets: list[Token]
    tree: ast.expr
    tokens: list[Token]

    def first(self, node: ast.expr) -> Token:
        return self.tokens[node.lineno - 2]  # line 1 holds an opening bracket of our own

    def place(self, node: ast.expr) -> Token:
        """All the text of the node."""
        start, end = node.lineno - 2, (node.end_lineno or 0) - 2
        return self.tokens[max(start, 0)].through(self.tokens[min(end, len(self.tokens) - 1)])


def statements(source: str) -> Iterator[Statement]:
    for is_separator, group in groupby(tokens(source), lambda token: token.kind == ";"):
        if not is_separator:
            targets, body = _sides(list(group))
            body = _paired(body)
            _check_order(body)
            lines = ["(", *[_STAND_INS.get(token.kind, token.kind) for token in body], ")"]
            yield Statement(targets, ast.parse("\n".join(lines), mode="eval").body, body)


def _sides(statement: list[Token]) -> tuple[list[Token], list[Token]]:
    """The names to the left of `=`, and the tokens to its right."""
    signs = [i for i, token in enumerate(statement) if token.kind == "="]
    if not signs:
        return [], statement
    if len(signs) > 1:
        raise statement[signs[1]].fault("a statement has one =; put ; between statements")
    left, sign, right = statement[: signs[0]], statement[signs[0]], statement[signs[0] + 1 :]
    if [token.kind for token in left] != ["name", *[",", "name"] * (len(left) // 2)]:
        raise statement[0].through(sign).fault("only a name may stand before =, as in z = w*x")
    if not right:
        raise sign.fault("nothing follows =")
    return left[::2], right


def _paired(body: list[Token]) -> list[Token]:
    """The tokens, once their brackets are known to match, with each `|` told open or shut."""
    done: list[Token] = []
    opened: list[Token] = []
    for token in body:
        if token.kind == "|":
            closes = opened and opened[-1].kind == "|(" and _ends_operand(done[-1])
            token = token._replace(kind="|)" if closes else "|(")
        if token.kind.endswith("("):
            opened.append(token)
            if len(opened) > DEEPEST_BRACKETS:
                raise token.fault(f"brackets may be nested {DEEPEST_BRACKETS} deep at most")
        elif token.kind.endswith(")"):
            if not opened:
                raise token.fault("this bracket closes nothing")
            opener = opened.pop()
            if normalize("NFKC", opener.text + token.text).replace("∣", "|") not in _PAIRS:
                raise token.fault(f"this bracket does not match the {opener.text} before it")
        elif token.kind == "," and not opened:
            raise token.fault("a comma belongs between a function's inputs; write 0.5, not 0,5")
        done.append(token)
    if opened:
        raise opened[-1].fault("this bracket is never closed")
    return done


def _check_order(body: list[Token]) -> None:
    """Operands and operators must take turns. `ast` would only say "invalid syntax"."""
    operators = [token for token in body if token.kind in _OPERATORS]
    if len(operators) > MOST_OPERATORS:
        raise operators[MOST_OPERATORS].fault(
            f"a statement may have {MOST_OPERATORS} operators at most; name a part of it first"
        )
    for before, token in zip([None, *body], body):
        starts_operand = token.kind in (*_OPERANDS, "(", "|(", "~")
        if before is None or not _ends_operand(before):
            if not starts_operand and token.kind not in ("+", "-"):
                raise token.fault(f"a number or a name must come before {brief(token.text)}")
        elif starts_operand and (before.kind, token.kind) != ("name", "("):
            product = f"{brief(before.text)}*{brief(token.text)}"
            advice = "; to call a function, write f(x)" if before.kind == "name" else ""
            raise before.through(token).fault(
                f"an operator is missing: to multiply, write {product}{advice}"
            )
        elif before.kind == "exponent" and token.kind in ("exponent", "**"):
            raise before.through(token).fault("add brackets to show which power comes first")
    if not _ends_operand(body[-1]):
        raise body[-1].fault(f"a number or a name must follow {body[-1].text}")


def _ends_operand(token: Token) -> bool:
    return token.kind in (*_OPERANDS, "exponent", ")", "|)")
