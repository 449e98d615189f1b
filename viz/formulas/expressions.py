"""Reading one expression into Values, by recursive descent. No text is ever run as Python.

    sum      products joined by + and −
    product  signed powers joined by *, / or nothing
    power    an atom, perhaps with an exponent
    atom     a number, a name, a call, brackets, a fraction or a root

Where readers of a book would differ, as over 1/2x, the text is refused with both readings.
"""

import math
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

from autograd import ops
from autograd.answers import parse_answer
from viz.formulas.cursor import Cursor
from viz.formulas.functions import FUNCTIONS, OF_ONE, function_called
from viz.formulas.scope import Scope
from viz.formulas.statements import statements
from viz.formulas.tokens import FormulaError, Token, brief, is_latex, letters

_STARTS_OPERAND = ("number", "name", "(", "|(", "frac", "sqrt", "√")
_MIXED_NUMBER = re.compile(r"\\[dt]?frac\s*(\{\d+\}|\d)\s*(\{\d+\}|\d)")


class Items(list[Any]):
    """What a pair of brackets holds. `comma` is one that might be decimal, as in 0,5."""

    comma: Token | None = None


class Expression(Cursor):
    def __init__(
        self, tokens: list[Token], scope: Scope, inputs: Mapping[str, Any] | None = None
    ) -> None:
        """`inputs` are those of the user's function whose body this is."""
        super().__init__(tokens, scope)
        self.inputs, self.latex = inputs or {}, is_latex(tokens[0].source)
        self.factor = 0  # where the latest factor began that a * may follow

    def read(self) -> Any:
        result = self._sum()
        if self.i < len(self.tokens):
            raise self._stray()
        return result

    # Operators

    def _sum(self) -> Any:
        start, x = self.i, self._product()
        while self._at("+", "-"):
            op = ops.add if self._next().kind == "+" else ops.sub
            x = self._apply(start, op, x, self._product())
        if self._at("over") and self._next():
            return self._apply(start, ops.div, x, self._inside(self._sum))
        return x

    def _product(self) -> Any:
        start = self.factor = self.i
        x = self._signed()
        while self._at("*", "/") or self._side_by_side():
            if self._at("/") and self._next():
                below, y = self.i, self._signed()
                if self._side_by_side():
                    fraction, above = self._span(start).text, self._span(start, below).text
                    rest = self._skip_factors()
                    under = f"{above}({self._span(below).text})"
                    raise self._span(start).two_ways(f"({fraction}){rest}", under)
                x = self._apply(start, ops.div, x, y)
            else:
                self.factor = self.i = self.i + self._at("*")
                x = self._apply(start, ops.mul, x, self._signed())
        return x

    def _side_by_side(self) -> bool:
        """Whether a factor follows with no operator. A number may not: (x + 1)2 may be a square."""
        if not self._at(*_STARTS_OPERAND):
            return False
        last, following = self.tokens[self.i - 1 : self.i + 1]
        if self._at("number") and (last.kind == "number" or not self._at("^", ahead=1)):
            raise last.through(following).fault(
                f"an operator is missing before {brief(following.text)}"
            )
        if following.text[0] == "_" and not self._gap():
            raise following.fault("a subscript belongs right after its name, as in x_1^2")
        mixed = _MIXED_NUMBER.match(following.source, following.start)
        if mixed and last.text.isdigit() and self.tokens[max(self.i - 2, 0)].kind != "^":
            whole = last._replace(end=mixed.end())
            raise whole.two_ways(f"({last.text} + {mixed[0]})", f"({last.text}*{mixed[0]})")
        return True

    def _skip_factors(self, *signs: str) -> str:
        """Pass the rest of an ambiguous product, and return it as typed."""
        end = self.tokens[self.i - 1].end
        while self._at(*signs) or self._side_by_side():
            self.i += self._at(*signs)
            self._inside(self._signed)
            if self._function_follows(ahead=self._at(*signs)):
                break
        return self.tokens[0].source[end : self.tokens[self.i - 1].end]

    def _signed(self) -> Any:
        start = self.i
        if self._at("+", "-"):
            self.factor += self.factor == start
            sign, x = self._next(), self._inside(self._signed)
            return self._apply(start, ops.neg, x) if sign.kind == "-" else x
        if (
            self._at("name")
            and self._at("^", "exponent", ahead=1)
            and self._is_e(self.tokens[start])
        ):
            e, x = self._next(), self._exponent(start)
            if self._span(start).text in ("e^2", "e²", "e^{2}", "e**2"):
                raise self._no_value(e)  # e² is as likely an error squared
            return self._apply(start, ops.exp, x)
        x = self._atom()
        if self._at("^", "exponent"):
            return self._apply(start, ops.power, x, self._exponent(start))
        return x

    def _is_e(self, token: Token) -> bool:
        if token.name != "e":
            return False
        return self._find(token) is (None if token.text == "e" else math.e)

    def _exponent(self, base: int) -> Any:
        sign = self._next()
        if sign.kind == "exponent":
            return self._read_text(normalize("NFKC", sign.text), sign)
        first, x = self.i, self._inside(self._signed)
        signs = ("*", "/") if sign.text == "^" and self._at("*", "/") else ()
        if self.tokens[first].kind != "(" and self._may_go_on(base, first, bool(signs)):
            raised, exponent = self._span(base, first).text, self._span(first).text
            rest = self._skip_factors(*signs)
            readings = f"{raised}({exponent}){rest}", f"{raised}({exponent}{rest})"
            raise self._span(base).two_ways(*readings)
        return x

    def _may_go_on(self, base: int, first: int, after_sign: bool) -> bool:
        """Whether what follows an exponent with no brackets may be meant as a part of it."""
        if self._function_follows(ahead=after_sign):
            return False
        is_e, exponent = self.tokens[base].text == "e", self._span(first).text
        if after_sign:  # x^1/2 and e^-x/2, but not x^2/2 or e^-x/(1 + e^-x)
            is_root = exponent == "1" and self._at("/")
            is_decay = (
                is_e and self.tokens[first].kind == "-" and self.tokens[self.i - 1].kind != ")"
            )
            return is_root or (is_decay and (self.i > first + 2 or not self._at("(", ahead=1)))
        # x^2y is x²·y, but e^2x may well be exp(2x).
        is_plain = self.tokens[first].kind == "number" != self.tokens[base].kind and not is_e
        return self._side_by_side() and not (self.i == first + 1 and (is_plain or self.latex))

    def _read_text(self, text: str, place: Token) -> Any:
        """The value of a superscript or of a logarithm's base."""
        try:
            (statement,) = statements(text, self.scope.values)
            return self._inside(Expression(statement.body, self.scope, self.inputs).read)
        except ValueError as error:
            raise place.fault(str(error).partition('": ')[2] or "this cannot be read") from None

    # Atoms

    def _atom(self) -> Any:
        start, token = self.i, self._next()
        match token.kind:
            case "number":
                text = normalize("NFKC", token.text).replace("{,}", ",")
                return self._apply(start, lambda: parse_answer(text).value)
            case "name":
                return self._named(start)
            case "(" | "|(":
                items = self._items()
                x = items[0] if len(items) == 1 else items
                return x if token.kind == "(" else self._apply(start, ops.absolute, x)
            case "frac":
                return self._apply(start, ops.div, self._argument(), self._argument())
            case "sqrt" if self._at("(") and self.tokens[self.i].text == "[":
                degree, x = self._argument(), self._argument()
                return self._apply(start, lambda x, n: ops.power(x, ops.div(1, n)), x, degree)
            case "sqrt":
                return self._apply(start, ops.sqrt, self._argument())
            case "√":
                x = self._inside(self._signed)
                if self._side_by_side() and self.tokens[start + 1].kind != "(":
                    raise self._reaching(start, start + 1)
                return self._apply(start, ops.sqrt, x)
        raise token.fault(f"a number or a name must come before {token.text}")

    def _items(self) -> Items:
        """From after an opening bracket to after its closing one."""
        items = Items([self._inside(self._sum)])
        while self._at(",", ";"):
            around = self._span(self.i - 1, self.i + 2)
            if self.tokens[self.i - 1].kind == "number" and re.fullmatch(
                r"\d+,\d+(e.*)?", around.text
            ):
                items.comma = around
            self._next()
            items.append(self._inside(self._sum))
        if not self._at(")", "|)"):
            raise self._stray()
        self._next()
        return items

    def _argument(self) -> Any:
        r"""Of \frac or \sqrt: a group, a name or one digit, as in \frac12."""
        if self._at("name"):
            return self._value(self._next())
        if (
            self._at("number")
            and len((token := self.tokens[self.i]).text) > 1
            and token.text.isdigit()
        ):
            cut = token.start + 1
            self.tokens[self.i : self.i + 1] = token._replace(end=cut), token._replace(start=cut)
        return self._atom() if self._at("(", "number") else self._inside(self._atom)

    def _reaching(self, start: int, first: int, *signs: str) -> FormulaError:
        """The fault of a function or a root with no brackets, that may reach over what follows."""
        function, near = self._span(start, first).text, self._span(first).text
        rest = self._skip_factors(*signs)
        return self._span(start).two_ways(f"{function}({near}){rest}", f"{function}({near}{rest})")

    # Names and calls

    def _find(self, token: Token) -> Any:
        return self.inputs[token.name] if token.name in self.inputs else self.scope.find(token)

    def _value(self, token: Token) -> Any:
        if (x := self._find(token)) is not None:
            return x
        if token.name in self.scope.functions:  # f, after f(x) = ..., is f(x)
            return self._call_defined(self.i - 1, None)
        is_transpose = token.name == "T" and re.search(r"\^[\s{]*$", token.source[: token.start])
        if is_transpose:
            raise token.fault("T has no value, and inputs are single numbers with no transpose")
        if self._as_product(token) or (x := self.scope.symbol(token.name)) is None:
            raise self._no_value(token)
        return x

    def _bracket_follows(self) -> bool:
        """One that the reader sees: LaTeX's braces only group."""
        braces = self._at("(") and self.latex and self.tokens[self.i].text == "{"
        return self._at("(", ahead=braces)

    def _function_follows(self, ahead: int = 0) -> bool:
        if not self._at("name", ahead=ahead):
            return False
        token = self.tokens[self.i + ahead]
        return self._is_function(token) and self._find(token) is None

    def _is_function(self, token: Token) -> bool:
        name = token.name
        return bool(name in self.scope.functions or function_called(name) or _log_base(name))

    def _named(self, start: int) -> Any:
        token = self.tokens[start]
        if token.name in self.inputs or not self._is_function(token):
            if self._bracket_follows():
                self._check_product(start)
            return self._value(token)
        if self._find(token) is not None:
            if not self._bracket_follows():
                return self._value(token)
            if len(token.name) == 1:
                raise token.two_ways(self._times(start), self._spelled(function_called(token.name)))
        power = self._function_power() if self._at("^", "exponent") else None
        first = self.i
        takes_many = len(token.name) > 1 and function_called(token.name) not in (None, *OF_ONE)
        if self._bracket_follows() or (self._at("(") and takes_many):
            braces, inputs = self._next().text == "{", self._items()
            if braces and len(inputs) == 1 and isinstance(inputs[0], Items):  # \max{(a, b)}
                inputs = inputs[0]
        elif self._takes_one(token) and self._at(*_STARTS_OPERAND):
            inputs = Items([self._inside(lambda: self._without_brackets(start))])
        else:
            self.i = start + 1
            return self._value(token)
        if isinstance(power, float) and power == -1:
            raise self._inverse(start, first)
        x = self._call(start, inputs)
        return x if power is None else self._apply(start, ops.power, x, power)

    def _takes_one(self, token: Token) -> bool:
        """Whether brackets may be left out, as in sin x. σ x is a product."""
        name = token.name
        is_simple = function_called(name) in OF_ONE or bool(_log_base(name))
        return is_simple and len(name) > 1 and name not in self.scope.functions

    def _function_power(self) -> Any:
        """The 2 of tanh^2(x)."""
        sign = self._next()
        if sign.kind == "exponent":
            return self._read_text(normalize("NFKC", sign.text), sign)
        start, negative = self.i, self._at("-") and self._next()
        x = self._value(self._next()) if self._at("name") else self._inside(self._atom)
        return self._apply(start, ops.neg, x) if negative else x

    def _without_brackets(self, start: int) -> Any:
        """The input of sin x, sin 2πx or ln |x|."""
        first, x = self.i, self._signed()
        while self._at("name") and not self._function_follows() and self._is_attached():
            x = self._apply(first, ops.mul, x, self._signed())
        signs = () if self.tokens[first].text == "{" else ("*", "/")
        goes_on = self._at(*signs) or self._side_by_side()
        if goes_on and not self._function_follows(ahead=self._at(*signs)):
            raise self._reaching(start, first, *signs)
        return x

    def _is_attached(self) -> bool:
        r"""As in 2x, and in \omega t, where the space only ends the command."""
        last, following = self.tokens[self.i - 1 : self.i + 1]
        ends_command = re.fullmatch(r"\\[a-z]+", last.text) and self._gap().isspace()
        is_close = not self._gap() or ends_command
        return bool(is_close) and last.kind in ("name", "number") and following.name != "e"

    def _call(self, start: int, inputs: Items) -> Any:
        token = self.tokens[start]
        if token.name in self.scope.functions:
            return self._call_defined(start, inputs)
        self.scope.called.add(token.name)
        name = function_called(token.name)
        lists = [inputs, *[x for x in inputs if isinstance(x, Items)]]
        commas = [items.comma for items in lists if items.comma]
        # Read as decimal, the comma of max(0,1-x) would leave one input, and that of one list of a
        # dot would leave it short.
        is_pair = name in ("maximum", "minimum", "pow") and len(inputs) == 2
        if commas and not is_pair and not (name == "dot" and len(commas) == 1 and not inputs.comma):
            raise commas[0].two_ways(*[commas[0].text.replace(",", mark) for mark in (".", ", ")])
        if name:
            return self._apply(start, FUNCTIONS[name], *inputs, lists=True)
        base = self._read_text(_log_base(token.name), token)
        return self._apply(start, lambda *xs: ops.div(OF_ONE["log"](*xs), ops.log(base)), *inputs)

    def _call_defined(self, start: int, inputs: Items | None) -> Any:
        name = self.tokens[start].name
        _, parameters, body = self.scope.functions[name]
        if inputs is not None and len(inputs) != len(parameters):
            problem = f"{brief(name)} takes {len(parameters)} input(s), but got {len(inputs)}"
            raise self._span(start).fault(problem)
        self.scope.called.add(name)
        bound = {token.name: x for token, x in zip(parameters, inputs or ())}
        if inputs is None:
            bound = {t.name: self.inputs[t.name] for t in parameters if t.name in self.inputs}
        return self._inside(Expression(body, self.scope, bound).read)

    # Faults of names

    def _times(self, start: int) -> str:
        """The name at `start`, written so that it multiplies the bracket after it."""
        text = self.tokens[start].text
        return f"{text}*" if start == self.factor else f"({text})"

    def _spelled(self, function: str | None) -> str:
        """A function's name, written so that it cannot run into a letter before it."""
        return f"\\{function}" if self.latex else str(function)

    def _inverse(self, start: int, first: int) -> FormulaError:
        """The fault of tan^-1(x)."""
        name, inside = function_called(self.tokens[start].name), self._span(first).text
        if f"arc{name}" not in FUNCTIONS:
            return self._span(start, first).fault("its inverse is not known; for 1 over it, divide")
        inside = inside if self.tokens[first].text == "(" else f"({inside})"
        inverse = self._spelled(f"arc{name}") + inside
        return self._span(start).two_ways(inverse, f"(1/{self._spelled(name)}{inside})")

    def _check_product(self, start: int) -> None:
        """y(1 - y) is a product, but y(t) and w[0] are not, nor g(x + 1) if g has no value."""
        token = self.tokens[start]
        name, times = brief(token.name), brief(self._times(start), 30)
        if self._find(token) is None and token.name not in self.scope.uncalled:
            # Only a long name, mistyped, is corrected: sinc is not sin, nor dsigmoid sigmoid.
            long = [known for known in FUNCTIONS if len(known) >= max(len(name), 7)]
            close = get_close_matches(name.lower(), long, 1, cutoff=0.85)
            advice = f"define it first, as {name}(x) = ... (--help lists the functions)"
            if close:
                advice = f"did you mean {close[0]}?"
            elif len(letters(token)) == 1:
                advice = f"define it first, as {name}(x) = ..., or to multiply, write {times}"
            raise token.fault(f"unknown function {name}; {advice}")
        signed = self._at("-", ahead=1)
        if self._at("name", "number", ahead=1 + signed) and self._at(")", ",", ahead=2 + signed):
            raise token.fault(
                f"{name} is a number, not a function or a list; to multiply, write {times}"
            )

    def _as_product(self, word: Token) -> list[Token]:
        """The letters of a word with no value, such as xy, if they look like names of their own."""
        pieces = letters(word) if word.text[0].isalpha() else []
        known = [t.name in self.scope.uncalled or self._find(t) is not None for t in pieces]
        return pieces if pieces[1:] and (all(known) or (len(known) == 2 and any(known))) else []

    def _no_value(self, token: Token) -> FormulaError:
        name = brief(token.name)
        advice = f"add {name}=NUMBER after the formula"
        start = self.tokens.index(token)
        neighbours = token.source[: token.start][-1:], token.source[token.end :][:1]
        if name == "e":
            advice += ", or for Euler's number write exp(1)"
        elif function_called(name):
            advice += f", or call the function as {name}(x)"
        elif "⁽" in name and "^" in token.text:
            advice += ", or for a power drop the brackets inside the braces"
        elif pieces := self._as_product(token):
            product = ("*" if start == self.factor else " ").join(piece.text for piece in pieces)
            advice += f", or to multiply, write {brief(product, 60)}"
        elif self.latex and token.text[0].isalpha() and any(map(str.isalpha, neighbours)):
            advice += " (in LaTeX, a short word with no value is a product of letters)"
        return token.fault(f"{name} has no value: {advice}")


def _log_base(name: str) -> str:
    """The b of log_b, or nothing."""
    found = re.fullmatch(r"log(?:_(.+)|([₀-₉]+))", name)
    return normalize("NFKC", found[1] or found[2]) if found else ""
