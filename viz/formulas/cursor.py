"""Moving along an expression's tokens, within limits, and marking the place of a fault."""

from collections.abc import Callable
from typing import Any

from viz.formulas.functions import Function, numbers
from viz.formulas.scope import Scope
from viz.formulas.tokens import FormulaError, Token

DEEPEST = 100  # brackets, signs, powers and calls within one another
MOST_TOKENS = 100_000  # counting a function's own at each call of it


class Cursor:
    def __init__(self, tokens: list[Token], scope: Scope) -> None:
        self.tokens, self.scope, self.i = list(tokens), scope, 0

    def _at(self, *kinds: str, ahead: int = 0) -> bool:
        return self.i + ahead < len(self.tokens) and self.tokens[self.i + ahead].kind in kinds

    def _next(self) -> Token:
        if self.i == len(self.tokens):
            raise self.tokens[-1].fault(f"a number or a name must follow {self.tokens[-1].text}")
        self.scope.tokens_read += 1
        if self.scope.tokens_read > MOST_TOKENS:
            raise FormulaError(
                f"with its calls written out, the formula passes {MOST_TOKENS:,} symbols"
            )
        self.i += 1
        return self.tokens[self.i - 1]

    def _span(self, start: int, end: int | None = None) -> Token:
        return self.tokens[start].through(self.tokens[(end or self.i) - 1])

    def _gap(self) -> str:
        """What was typed between the last token and the next."""
        last, following = self.tokens[self.i - 1 : self.i + 1]
        return last.source[last.end : following.start]

    def _stray(self) -> FormulaError:
        token = self.tokens[self.i]
        if token.kind == ",":
            return token.fault("a comma belongs between a function's inputs; write 0.5, not 0,5")
        if token.kind in ("^", "exponent"):
            powers = self._span(self.i - 1, self.i + 1)
            return powers.fault("add brackets to show which power comes first")
        return token.fault(f"{token.text} has no meaning here")

    def _inside(self, read: Callable[[], Any]) -> Any:
        self.scope.depth += 1
        if self.scope.depth > DEEPEST:
            problem = f"brackets, powers and calls may be nested {DEEPEST} deep at most"
            raise self.tokens[self.i - 1].fault(problem)
        result = read()
        self.scope.depth -= 1
        return result

    def _apply(self, start: int, function: Function, *operands: Any, lists: bool = False) -> Any:
        try:
            return function(*(operands if lists else numbers(*operands)))
        except (TypeError, ValueError) as error:  # the engine's, which lack only the place
            raise self._span(start).fault(str(error)) from None
