"""From tokens to statements: brackets are paired, lines joined and LaTeX's words taken apart."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from unicodedata import normalize

from viz.formulas.functions import function_called
from viz.formulas.names import loosely
from viz.formulas.tokens import Token, is_latex, letters, tokens

_ENDS_OPERAND = ("number", "name", "exponent", ")", "|)")
_OPERATORS = ("+", "-", "*", "/", "^", "=")


class Statement(NamedTuple):
    """`targets = body`, with no target or several, or else `target(parameters) = body`."""

    targets: list[Token]
    parameters: list[Token]
    body: list[Token]


def statements(source: str, given: Iterable[str]) -> Iterator[Statement]:
    latex, known, defined = is_latex(source), {"pi", *map(loosely, given)}, set[str]()
    current: list[Token] = []
    for goes_on, line in _lines(_paired(list(tokens(source)))):
        above, head = _head(current), _head(line)
        own = _names(above[:1] if "(" in _kinds(above) else above)
        older = {name for name in own if loosely(name) in known}
        words = known | set(map(loosely, _names(above + head)))
        line = head + _in_letters(line[len(head) :], words, latex)
        if current and goes_on and _continues(current, line, own, older, defined):
            current += line
            continue
        if current:
            yield _sides(current)
        known |= set(map(loosely, _names(above)))
        defined |= own
        current = line
    if current:
        yield _sides(current)


def _continues(
    above: list[Token], line: list[Token], own: set[str], older: set[str], defined: set[str]
) -> bool:
    """Whether a line goes on from the statement above it, which defines `own`."""
    if above[-1].kind in _OPERATORS or line[0].kind in ("*", "/", "^", "="):
        return True
    if "=" in _kinds(line):
        return False
    used = _names(line)
    if line[0].kind in ("+", "-"):
        if not used & own:
            return True
        is_clear = not used & older  # after h = tanh(h), it may mean the older h
    else:
        is_clear = bool(used & (own | defined))
    if not is_clear:
        raise (
            line[0]
            .through(line[-1])
            .fault(
                "this line may be a new statement or the rest of the one above; "
                "end that one with ; or put both on one line"
            )
        )
    return False


def _kinds(line: list[Token]) -> list[str]:
    return [token.kind for token in line]


def _names(line: list[Token]) -> set[str]:
    return {token.name for token in line if token.kind == "name"}


def _head(line: list[Token]) -> list[Token]:
    """What stands before `=`."""
    kinds = _kinds(line)
    return line[: kinds.index("=")] if "=" in kinds else []


def _sides(statement: list[Token]) -> Statement:
    signs = [token for token in statement if token.kind == "="]
    if not signs:
        return Statement([], [], statement)
    if len(signs) > 1:
        raise signs[1].fault("a statement has one =; put ; between statements, or keep one form")
    head = _head(statement)
    body, shape = statement[len(head) + 1 :], "".join(_kinds(head))
    if not re.fullmatch(r"name(,name)*|name\(name([,;]name)*\)", shape):
        problem = (
            "only a name may stand before =, as in z = w*x, or a function, as in f(x, y) = x*y"
        )
        raise statement[0].through(signs[0]).fault(problem)
    if not body:
        raise signs[0].fault("nothing follows =")
    if "(" not in shape:
        return Statement(head[::2], [], body)
    if len(_names(head[2:])) < len(head[2::2]):
        raise head[0].through(head[-1]).fault("two of this function's inputs have the same name")
    return Statement(head[:1], head[2::2], body)


def _in_letters(line: list[Token], known: set[str], latex: bool) -> list[Token]:
    """In LaTeX a short word is a product of letters, unless it has a value. So is πr anywhere."""
    done = []
    for token, after in zip(line, [*_kinds(line[1:]), ""]):
        pieces = [token]
        if (
            token.kind == "name"
            and (latex or "π" in token.text)
            and loosely(token.name) not in known
        ):
            pieces = [token] if function_called(token.name) else letters(token)
            strange = any(loosely(piece.name) not in known for piece in pieces)
            if strange and len(pieces) > (2 if after == "(" else 3):
                pieces = [token]
        done += pieces
    return done


def _lines(formula: list[Token]) -> Iterator[tuple[bool, list[Token]]]:
    """Each line, and whether it may go on from the last. Books end them with commas and stops."""
    kinds, depth, goes_on = [*_kinds(formula), ";", ";"], 0, False
    line: list[Token] = []
    for i, token in enumerate(formula):
        depth += token.kind.endswith("(") - token.kind.endswith(")")
        is_last = token.kind in (",", ".") and kinds[i + 1] in (";", "\n")
        is_between = token.kind == "," and kinds[i + 2] == "=" and "=" in _kinds(line)
        if depth or not (token.kind in (";", "\n") or is_last or is_between):
            line += [token] * (token.kind != "\n")
            continue
        if line:
            yield goes_on, line
        line, goes_on = [], token.kind != ";" and (goes_on or bool(line))
    if line:
        yield goes_on, line


def _paired(formula: list[Token]) -> list[Token]:
    """The tokens, once their brackets are known to match, with each `|` told open or shut."""
    done: list[Token] = []
    opened: list[Token] = []
    for i, token in enumerate(formula):
        if token.kind == "|":
            closes = bool(opened) and opened[-1].kind == "|(" and _ends_operand(done[-1])
            if closes and _could_open(formula, i):
                raise token.fault("this bar could open or close; write abs(...) for the bars")
            token = token._replace(kind="|)" if closes else "|(")
        if token.kind.endswith("("):
            opened.append(token)
        elif token.kind.endswith(")"):
            if not opened:
                raise token.fault("this bracket closes nothing")
            if _shape(opener := opened.pop()) != _shape(token):
                raise token.fault(f"this bracket does not match the {opener.text} before it")
        elif token.kind == "=" and opened:
            break
        done.append(token)
    if opened:
        raise opened[-1].fault("this bracket is never closed")
    return done


def _could_open(formula: list[Token], i: int) -> bool:
    """As the second bar of |a + 2|b| - c| could."""
    bars = [j for j in range(i + 1, len(formula)) if formula[j].kind in ("|", "=", ";")][:2]
    if [formula[j].kind for j in bars] != ["|", "|"]:
        return False
    return formula[i + 1].kind in ("name", "number", "(") and _ends_operand(formula[bars[0] - 1])


def _ends_operand(token: Token) -> bool:
    is_function = token.kind == "name" and len(token.name) > 1 and function_called(token.name)
    return token.kind in _ENDS_OPERAND and not is_function


def _shape(bracket: Token) -> str:
    text = normalize("NFKC", bracket.text).translate(str.maketrans(")]}", "([{"))
    return "|" if "|" in bracket.kind else min(set(text) & set("([{"))
