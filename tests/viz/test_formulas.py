"""The formula reader, against Python's own arithmetic."""

import math
import random

import pytest

from viz.formulas.given import given_values
from viz.formulas.reading import FUNCTIONS, read
from viz.formulas.syntax import DEEPEST_BRACKETS, MOST_OPERATORS
from viz.formulas.tokens import LONGEST_FORMULA, FormulaError

x, y = 0.7, 1.9


def value(source, **given):
    return read(source, given or {"x": x, "y": y})[0].data


def fault(source, **given):
    with pytest.raises(FormulaError) as caught:
        value(source, **given)
    return str(caught.value)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("2*x^2 + 1", 2 * x**2 + 1),
        ("-x^2", -(x**2)),
        ("y^x^2", y ** (x**2)),
        ("y^-x*3", y**-x * 3),
        ("x**y", x**y),
        ("x − 2×y·x ÷ 4", x - 2 * y * x / 4),
        ("x – y ⋅ 2", x - y * 2),
        ("½·(y − x)²", (y - x) ** 2 / 2),
        ("−x² + y⁻¹ + x¹⁰", -(x**2) + 1 / y + x**10),
        ("σ(x) + 𝜎(y)", 1 / (1 + math.exp(-x)) + 1 / (1 + math.exp(-y))),
        ("ln(x) + log(y) + ReLU(-x)", math.log(x * y)),
        ("1/(1 + e^{−x})", 1 / (1 + math.exp(-x))),
        ("√x*y + √(x + y)", math.sqrt(x) * y + math.sqrt(x + y)),
        ("||x − y| − 5| * |x|", abs(abs(x - y) - 5) * x),
        ("[x + 1]*{y + 1}", (x + 1) * (y + 1)),
        ("（x＋１）＊y", (x + 1) * y),
        ("x\u00a0+\u200b ๒ + 1e−3 + .5 + 007 + 2.", x + 11.501),
        ("sin(π*x) + +y", math.sin(math.pi * x) + y),
        ("max(x, y) - min(x, 0) + mean(x, y, 1) + sum([x, y])", y + (x + y + 1) / 3 + x + y),
        ("dot([x, 2], [y, x], 1) + dot([x], [x])", x * y + 2 * x + 1 + x * x),
        ("leaky_relu(-x) + leaky_relu(-y, 0.5)", -0.01 * x - 0.5 * y),
        ("p, q = softmax(x, y); -ln(p)", math.log(1 + math.exp(y - x))),
        ("a = x*y\r\n\r\nb = a + 1;\nb*a;", (x * y + 1) * x * y),
        ("h = tanh(x); h = tanh(h*y)", math.tanh(math.tanh(x) * y)),
    ],
)
def test_formulas_as_typed(source, expected):
    assert value(source) == pytest.approx(expected, rel=1e-12)


def test_every_listed_function_can_be_called():
    for name, op in FUNCTIONS.items():
        count = 2 if op.variadic else len(op.derivatives)
        names = "p, L" if name == "softmax" else "L"
        root, _ = read(f"{names} = {name}({', '.join('xy'[:count])}); L", {"x": x, "y": y})
        assert root.op is op


def test_names_stay_apart_and_as_typed():
    names = [
        "ℓ",
        "l",
        "x₁",
        "x1",
        "น้ำหนัก",
        "가중치",
        "權重",
        "lambda",
        "x'",
        "a⁽¹⁾",
        "σ",
        "e",
        "وزن",
    ]
    given = given_values([f"{name}={i}" for i, name in enumerate(names)])
    root, _ = read(" + ".join(f"{i}*{name}" for i, name in enumerate(names)), given)
    root.backward()
    leaves = [(leaf.label, leaf.data, leaf.grad) for leaf in root.graph() if leaf.op is None]
    assert leaves == [(name, i, i) for i, name in enumerate(names)]


def test_an_accent_typed_apart_is_the_same_name():
    assert value("y\u0302 * 2", ŷ=4) == 8


def test_statements_name_their_nodes():
    root, unused = read("w = 3; z = w*x; spare = z + 1; out = z", {"x": 2, "q": 1})
    root.backward()
    assert {v.label: v.grad for v in root.graph()} == {"x": 3, "w": 2, "z": 1, "out": 1}
    assert unused == ["q", "spare"]


@pytest.mark.parametrize(
    ("source", "place", "advice"),
    [
        ("L = 2x + y", 'column 5, in "L = >>2x<< + y"', "write 2*x"),
        ("x*y + bias", "column 7", "add bias=NUMBER"),
        ("xy", ">>xy<<", "write x*y"),
        ("1 + sigmod(x)", ">>sigmod<<", "did you mean sigmoid?"),
        ("x(y + 1)", ">>x<<", "write x*("),
        ("(x + 1)(y + 1)", ">>)(<<", "operator is missing"),
        ("z = x\nL = z +", "line 2, column 7", "must follow +"),
        ("(x + y]", ">>]<<", "does not match"),
        ("exp(x", ">>(<<", "never closed"),
        ("0,5*x", ">>,<<", "write 0.5"),
        ("(0,5)*x", ">>(0,5)*x<<", "write 0.5"),
        ("x + 9^9^9^9", ">>9^9^9<<", "no finite real result"),
        ("ln(x - y)", ">>ln(x - y)<<", "no finite real result"),
        ("1e999*x", ">>1e999<<", "beyond the range"),
        ("x*e^2", ">>e<<", "give e a value"),
        ("x²^3", ">>²^<<", "add brackets"),
        ("y = 2*x; y", ">>y<<", "also given a value"),
        ("x.real", ">>.<<", "no meaning"),
        ("open(x)", ">>open<<", "unknown function"),
        ("softmax(x, y)", ">>softmax(x, y)<<", "2 result(s)"),
    ],
)
def test_a_fault_is_marked(source, place, advice):
    message = fault(source)
    assert place in message and advice in message


def test_limits_hold_exactly():
    def nested(depth):
        return "sin(" * depth + "x" + ")" * depth

    assert 0 < value(nested(DEEPEST_BRACKETS)) < x
    assert "100 deep" in fault(nested(DEEPEST_BRACKETS + 1))
    assert value("x" + "+x" * MOST_OPERATORS) == pytest.approx(501 * x)
    assert "500 operators" in fault("x" + "+x" * (MOST_OPERATORS + 1))
    assert value("x".ljust(LONGEST_FORMULA)) == x
    assert "10,000" in fault("x".ljust(LONGEST_FORMULA + 1))
    assert value("a=x" + ";a=a+1" * 1600) == pytest.approx(x + 1600)


@pytest.mark.parametrize("link", ["-", "x^", "√", "x*"])
def test_both_limits_at_once(link):
    chain = link * MOST_OPERATORS + "x"
    assert value("abs(" * DEEPEST_BRACKETS + chain + ")" * DEEPEST_BRACKETS, x=1) == 1


def test_random_expressions_agree_with_python():
    generator = random.Random(0)

    def expression(depth):
        if not depth:
            return generator.choice(["x", "y", "2.0", "0.5"])
        form = generator.choice(["{}+{}", "{}-{}", "{}*{}", "{}/{}", "{}^{}", "-{}", "({})"])
        return form.format(expression(depth - 1), expression(generator.randrange(depth)))

    compared = 0
    for _ in range(500):
        source = "x*" + expression(4)
        try:
            ours = value(source)
        except FormulaError as error:
            assert "no finite real result" in str(error)
            continue
        assert ours == pytest.approx(eval(source.replace("^", "**")))
        compared += 1
    assert compared > 400


def test_nonsense_gets_only_our_own_one_line_errors():
    generator = random.Random(1)
    common = [*"xy2+-*^(),;=|", "max(", "dot(", "softmax(", "σ(", "x", "y", ")", "(x,y)"]
    rare = [*"e²⁻√½[]{}.'\\\"#:\n\0\x1b\ud800₁́๒∣｜", "1e400", "lambda", "9" * 500, "**"]
    outcomes = set()
    for _ in range(10_000):
        pieces = generator.choices(common * 5 + rare, k=generator.randint(0, 8))
        try:
            outcomes.add(math.isfinite(value("".join(pieces))))
        except FormulaError as error:
            assert str(error).isprintable() and len(str(error)) < 300
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize(
    "words",
    [
        ["w=0.25", "x=-2"],
        ["w", "=", "0,25", "x", "=", "−2"],
        ["w=1/4,", "x=-2e0;"],
        ["w = ¼, x = - 2"],
        ["w=.25,x=-2"],
    ],
)
def test_values_as_typed(words):
    assert given_values(words) == {"w": 0.25, "x": -2}


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["w=1", "w=2"], "already has a value"),
        (["w=1,000"], "1.000 or 1000"),
        (["w=nan"], "cannot read"),
        (["w="], "cannot read"),
        (["2w=1"], "starts with a letter"),
        (["+", "b", "w=1"], "double quotes"),
    ],
)
def test_bad_values(words, reason):
    with pytest.raises(FormulaError, match=reason):
        given_values(words)
