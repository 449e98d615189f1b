"""The formula reader, against Python's own arithmetic and SymPy's."""

import math
import random
import re

import pytest
import sympy

from viz.formulas.cursor import DEEPEST
from viz.formulas.functions import FUNCTIONS
from viz.formulas.reading import given_values, read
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
        ("x^2y + (x - 1)^2(1 + y)", x**2 * y + (x - 1) ** 2 * (1 + y)),
        ("np.exp(x)*math.pi", math.exp(x) * math.pi),
        ("L = y*x\n+ y", y * x + y),
        ("L = y*x\n  - y\n  * 3", y * x - y * 3),
        ("a = 2x\rL = a*y", 2 * x * y),
        ("L = y*x +\n y", y * x + y),
        ("L\n= max(x,\n y)", y),
        ("p = x/y\n-ln(p)", -math.log(x / y)),
        ("a = 2x, b = a + y,\nL = a b.", 2 * x * (2 * x + y)),
        ("max(0,1-x) + dot([1,2],[x,y])", 1 - x + x + 2 * y),
        ("eˣ + e⁻ˣ + 2ʸ", 2 * math.cosh(x) + 2**y),
        ("s(z) = 1/(1 + e^-z); s(2x) + s(0)", 1 / (1 + math.exp(-2 * x)) + 0.5),
        ("f(x, y) = x - 2y; g(x) = f(y, x); g(3)*x", (y - 6) * x),
        ("f(x) = x^2; L = 3f", 3 * x**2),
        ("f(x) = x^2; g(x) = 3f; g(y)", 3 * y**2),
        (r"x^2\frac{1}{2}", x**2 / 2),
        ("σ(x) = x + 1; σ(y)", y + 1),
    ],
)
def test_formulas_as_typed(source, expected):
    assert value(source) == pytest.approx(expected, rel=1e-12)


# Each formula as a book or Wikipedia prints it, then the same for SymPy.
PRINTED = r"""
sinh(x) + log2(x) + log10(x) + erf(x)  ↦  sinh(x) + log(x, 2) + log(x, 10) + erf(x)
f(x, y) = (1 − x)² + 100(y − x²)²  ↦  (1 - x)**2 + 100*(y - x**2)**2
1 - tanh^2(x) + sin²y + cos^2 x  ↦  1 - tanh(x)**2 + sin(y)**2 + cos(x)**2
sin x cos y + 2 ln x - sin 2πx  ↦  sin(x)*cos(y) + 2*log(x) - sin(2*pi*x)
sin x / cos x + ln|x - y| + ln ln y + sin x^2  ↦  tan(x) + log(y - x) + log(log(y)) + sin(x**2)
max(x, y, w) + min(x, y, w)  ↦  y + w
x^2 y + e^x sin x + y(1 - y) + (x + 1)(x - 1)  ↦  x**2*y + exp(x)*sin(x) + y*(1 - y) + x**2 - 1
2|x| - |x||y| + log₂ y + log_3(y)  ↦  2*x - x*y + log(y, 2) + log(y, 3)
sec x + csc x + cot x + csch x + coth x + sech x  ↦  sec(x) + csc(x) + cot(x) + csch(x) + coth(x) + sech(x)
arcsin(x) + 3 arccos(-x) + log1p(x) + cosh(y)  ↦  asin(x) + 3*acos(-x) + log(1 + x) + cosh(y)
\frac{1}{1+e^{-x}}  ↦  1/(1 + exp(-x))
\sigma(w_1 \cdot x)  ↦  1/(1 + exp(-w1*x))
\left(\hat{y} - y\right)^2  ↦  (yhat - y)**2
$\sigma(wx + b)$  ↦  1/(1 + exp(-w*x - b))
$$L = -\left[y\log\hat y + (1-y)\log(1-\hat y)\right]$$  ↦  -y*log(yhat) - (1 - y)*log(1 - yhat)
\[ \frac12 (y - w_1x - b)^2 + \frac\alpha2 w^2 \]  ↦  (y - w1*x - b)**2/2 + alpha*w**2/2
{\displaystyle \sigma (x)={\frac {e^{x}}{1+e^{x}}}.}  ↦  exp(x)/(1 + exp(x))
{\displaystyle \tanh x+{\frac {e^{2x}-1}{e^{2x}+1}}}  ↦  2*tanh(x)
{\displaystyle \operatorname {GELU} (x)={\tfrac {1}{2}}x\left[1+\operatorname {erf} \left({x \over {\sqrt {2}}}\right)\right]}  ↦  x*(1 + erf(x/sqrt(2)))/2
0.5x\left(1+\tanh\left[\sqrt{2/\pi}\,(x+0.044715x^{3})\right]\right)  ↦  0.5*x*(1 + tanh(sqrt(2/pi)*(x + 0.044715*x**3)))
{\displaystyle \ell (y)=\max(0,1-w\cdot y)}  ↦  1 - w*y
{\displaystyle H=-x\log _{2}x-(1-x)\log _{2}(1-x)}  ↦  -x*log(x, 2) - (1 - x)*log(1 - x, 2)
{\displaystyle {\text{MSE}}={\bigl (}y-{\hat {y}}{\bigr )}^{2}}  ↦  (y - yhat)**2
f(x,y)=-20\exp\left[-0.2\sqrt{0.5\left(x^{2}+y^{2}\right)}\right]-\exp\left[0.5\left(\cos 2\pi x+\cos 2\pi y\right)\right]+\mathrm{e}+20  ↦  -20*exp(-0.2*sqrt((x**2 + y**2)/2)) - exp((cos(2*pi*x) + cos(2*pi*y))/2) + E + 20
f(x,y)=(1.5-x+xy)^{2}+(2.25-x+xy^{2})^{2}  ↦  (1.5 - x + x*y)**2 + (2.25 - x + x*y**2)**2
-\left|\sin x\cos y\exp\left(\left|1-\frac{\sqrt{x^{2}+y^{2}}}{\pi}\right|\right)\right|  ↦  sin(x)*cos(y)*exp(1 - sqrt(x**2 + y**2)/pi)
\sqrt[3]{y} + \sqrt x y + \log_{10} x + \log_b y + \ln\frac{x}{y}  ↦  y**(S(1)/3) + sqrt(x)*y + log(x, 10) + log(y, b) + log(x/y)
\max\{0, x\} + \min{x, y} + \lvert w \rvert + \|w\|^2 + x^2y  ↦  2*x - w + w**2 + x**2*y
\mathcal{L} = \text{ReLU}(w_{1} x + b) \times \mathrm{softplus}(\theta_0)  ↦  (w1*x + b)*log(1 + exp(theta0))
J(\theta) = \tfrac{1}{2}\big(\theta_0 + wx^{(1)} - y\big)^2  ↦  (theta0 + w*x1 - y)**2/2
\begin{align} z &= wx + b \\ a &= \sigma(z) \\ C &= (a - y)^2 \\ &\quad + w^2 \end{align}  ↦  (1/(1 + exp(-w*x - b)) - y)**2 + w**2
z = wx, \quad \mathrm{loss} := \sin^{2}\alpha z + 0{,}5 \varepsilon  ↦  sin(alpha*w*x)**2 + epsilon/2
h_t = \tanh(w h_{t-1} + bias \, x)  ↦  tanh(w*h + bias*x)
"""  # noqa: E501
GIVEN = {"x": x, "y": y, "w": -0.4, "b": 2.5, "w1": 0.3, "x1": 1.1, "yhat": 0.6, "bias": 0.9}
GIVEN |= {"alpha": 0.2, "theta0": -1.3, "epsilon": 0.01, "h_{t-1}": 0.8}
AT = {sympy.Symbol(name.removesuffix("_{t-1}")): number for name, number in GIVEN.items()}


def assert_same(source, expected):
    """In value and in every derivative."""
    root, *_ = read(source, GIVEN)
    root.backward()
    assert root.data == pytest.approx(float(expected.subs(AT)), rel=1e-9), source
    symbols = {number: symbol for symbol, number in AT.items()}
    for leaf in (node for node in root.graph() if node.op is None):
        slope = float(expected.diff(symbols[leaf.data]).subs(AT))
        assert leaf.grad == pytest.approx(slope, rel=1e-9, abs=1e-12), source


@pytest.mark.parametrize("line", PRINTED.strip().splitlines())
def test_formulas_as_printed(line):
    source, expected = line.split("  ↦  ")
    assert_same(source, sympy.sympify(expected))


def test_a_name_that_is_also_a_function():
    gaussian = r"{\frac {1}{\sigma {\sqrt {2\pi }}}}e^{-{\frac {(x-\mu )^{2}}{2\sigma ^{2}}}}"
    expected = math.exp(-0.125) / math.sqrt(8 * math.pi)
    assert value(gaussian, x=2, mu=1, sigma=2) == pytest.approx(expected)
    assert value("step*x + step(x)", x=2, step=5) == 11
    assert value("e^x", e=2, x=3) == 8
    assert value(r"e\mathrm{e}^x", e=2, x=3) == pytest.approx(2 * math.exp(3))


def test_what_sympy_prints_is_read_back():
    generator, leaves = random.Random(0), [*sympy.symbols("x y w1 alpha"), 2, sympy.Rational(1, 3)]
    unary = [sympy.sin, sympy.exp, sympy.tanh, sympy.atan, sympy.erf, lambda a: a**2, lambda a: -a]
    unary += [lambda a: sympy.log(1 + a**2), lambda a: sympy.sqrt(1 + a**2)]
    binary = [sympy.Add, sympy.Mul, sympy.Mul, lambda a, b: a / (2 + sympy.cos(b))]

    def expression(depth):
        if not depth:
            return sympy.S(generator.choice(leaves))
        if generator.random() < 0.4:
            return generator.choice(unary)(expression(depth - 1))
        return generator.choice(binary)(
            expression(depth - 1), expression(generator.randrange(depth))
        )

    for _ in range(40):
        expected = (expression(3) + sympy.Symbol("b")).subs(sympy.E, 3)
        if not expected.has(sympy.exp(2)):
            assert_same(sympy.latex(expected), expected)
            assert_same(str(expected), expected)


def test_every_listed_function_can_be_called():
    for name in FUNCTIONS:
        inputs = "x, y" if name in ("pow", "dot", "softmax") else "x"
        names = "p, L" if name == "softmax" else "L"
        assert math.isfinite(value(f"{names} = {name}({inputs}); L"))


def followed(source, **given):
    """The formula with each reading that its hint offers typed in the marked place."""
    message = fault(source, **given)
    column, marked = re.search(r"column (\d+).*?>>(.*?)<<", message).groups()
    readings = re.fullmatch(r".*(?:write|did you mean) (.*?)\??", message)[1]
    start = int(column) - 1
    return [
        source[:start] + text + source[start + len(marked) :] for text in readings.split(" or ")
    ]


@pytest.mark.parametrize(
    ("source", "readings"),
    [
        ("1/2x + y", [x / 2 + y, 1 / (2 * x) + y]),
        ("-y*x^2/2(y + 1)x", [-y * x**2 / 2 * (y + 1) * x, -y * x**2 / (2 * (y + 1) * x)]),
        (r"e^{-x^2/2y^2}", [math.exp(-(x**2) / 2 * y**2), math.exp(-(x**2) / (2 * y**2))]),
        ("e^-2x + 1", [math.exp(-2) * x + 1, math.exp(-2 * x) + 1]),
        ("e^-x^2/2", [math.exp(-(x**2)) / 2, math.exp(-(x**2) / 2)]),
        ("e^-x^2/(2y)", [math.exp(-(x**2)) / (2 * y), math.exp(-(x**2) / (2 * y))]),
        ("1 + e^-y*x", [1 + math.exp(-y) * x, 1 + math.exp(-y * x)]),
        ("x^1/2", [x / 2, x**0.5]),
        ("2^3y", [8 * y, 2 ** (3 * y)]),
        ("y^x y", [y**x * y, y ** (x * y)]),
        ("√2πx", [2**0.5 * math.pi * x, (2 * math.pi * x) ** 0.5]),
        ("sin x/2", [math.sin(x) / 2, math.sin(x / 2)]),
        ("sin 2*pi*x - 1", [math.sin(2) * math.pi * x - 1, math.sin(2 * math.pi * x) - 1]),
        (r"\ln x\,y\cos x", [math.log(x) * y * math.cos(x), math.log(x * y) * math.cos(x)]),
        (r"\cos x e^x", [math.cos(x) * math.exp(x), math.cos(x * math.exp(x))]),
        (r"y\tan^{-1} x", [y * math.atan(x), y / math.tan(x)]),
        ("y/sin⁻¹(x)", [y / math.asin(x), y * math.sin(x)]),
        (r"2\frac{1}{2}x", [2.5 * x, x]),
        ("mean(0,5*y, x)", [(0.5 * y + x) / 2, (5 * y + x) / 3]),
        ("leaky_relu(0,5*x)", [0.5 * x, 0]),
        ("xy^2", [x * y**2]),
        ("sin xy", None),
        ("1/xy", None),
        ("y(x)^2", [y * x**2]),
        ("1/y(x)", None),
        ("1 + sigmod(x)", [1 + 1 / (1 + math.exp(-x))]),
        ("x*e^2", [x * math.e**2]),
    ],
)
def test_a_hint_leads_to_the_same_mathematics(source, readings):
    mended = followed(source)
    if readings is None:  # the hint does not choose between two readings: it leads to them
        assert "two ways" in fault(*mended)
    else:
        assert [value(text) for text in mended] == pytest.approx(readings)


def test_an_exponent_that_plainly_ends_is_not_asked_about():
    texts = ["e^-x/(1 + y)", "e^-x*sin(y)", "e**-x/2", "x^2/2"]
    factors = [1 / (1 + y), math.sin(y), 1 / 2]
    assert [*map(value, texts)] == pytest.approx([*[math.exp(-x) * k for k in factors], x**2 / 2])


def test_sigma_with_a_value_and_a_bracket_is_asked_about():
    for source in ("x σ(x + 1)", r"x\sigma(x + 1)"):
        mended = followed(source, x=1, σ=3)
        assert [value(text, x=1, σ=3) for text in mended] == pytest.approx([6, 0.8807971])


@pytest.mark.parametrize(
    "name",
    ["sinc", "erfc", "arcsinh", "arctanh", "logit", "expm1", "selu", "softmin", "dsigmoid", "lg"],
)
def test_another_function_is_not_taken_for_a_known_one(name):
    for source in (f"{name}(x)", f"\\operatorname{{{name}}}(x)"):
        assert f"unknown function {name}; define it first" in fault(source)


def test_a_value_serves_one_spelling_of_its_name():
    root, *_ = read(r"\hat{y}_1 - \theta_{0}", given_values(["hat{y}_1=3", "theta0=1"]))
    assert [(v.label, v.data) for v in root.graph()] == [("ŷ_1", 3), ("θ_0", 1), ("L", 2)]
    assert "w1_2 has no value" in fault("w1_2 + w_12", w12=1)
    assert "w₁ has no value" in fault("w_1 + w₁", w1=1)
    assert "w₁ has no value" in fault("w₁", w1=1, w_1=2)


def test_in_symbols_every_other_name_is_an_input():
    source = r"\sigma(wx) + y(1 - y) + \frac{e^b}{\pi} - target_{1} a^{(L)}"
    inputs = read(source, {}, in_symbols=True).inputs
    assert [v.label for v in inputs] == ["w", "x", "y", "b", "target_1", "a⁽ᴸ⁾"]
    for source, reason in [
        ("g(x + 1)", "unknown function g"),
        ("x^2 + xy", "write x\\*y"),
        ("f(x) = ax^2", "write a\\*x"),
        ("2pi", "depends on a name"),
        ("exp -x", "call the function"),
        ("x + e", "Euler"),
        ("σ(x)/σ", "σ has no value"),
        ("L = y^2, y = w*x", "used before it is defined"),
        ("$w^T x$", "transpose"),
        ("$x^2_i$", "subscript"),
        (r"$x \text{ if } y$", "only a name"),
    ]:
        with pytest.raises(FormulaError, match=reason):
            read(source, {}, in_symbols=True)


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
    root, *_ = read(" + ".join(f"{i}*{name}" for i, name in enumerate(names)), given)
    root.backward()
    leaves = [(leaf.label, leaf.data, leaf.grad) for leaf in root.graph() if leaf.op is None]
    assert leaves == [(name, i, i) for i, name in enumerate(names)]


def test_an_accent_typed_apart_is_the_same_name():
    assert value("y\u0302 * 2", ŷ=4) == 8


def test_statements_name_their_nodes():
    root, _, unused = read("w = 3; z = w*x; spare = z + 1; out = z", {"x": 2, "q": 1})
    root.backward()
    assert {v.label: v.grad for v in root.graph()} == {"x": 3, "w": 2, "z": 1, "out": 1}
    assert unused == ["q", "spare"]


@pytest.mark.parametrize(
    ("source", "place", "advice"),
    [
        ("L = 1/2x + y", 'column 5, in "L = >>1/2x<< + y"', "write (1/2)x or 1/(2x)"),
        ("x*y + bias", "column 7", "add bias=NUMBER"),
        ("xy", ">>xy<<", "write x*y"),
        ("1 + sigmod(x)", ">>sigmod<<", "did you mean sigmoid?"),
        ("dot([0,5*x], [1,5])", ">>0,5<<", "two ways"),
        ("dot([x, y, 1])", ">>dot", "write dot("),
        (r"\sin\pi e^x", ">>", "two ways"),
        ("-y(x)", ">>y<<", "write y*"),
        ("e^{-x}*xy", ">>xy<<", "write x*y"),
        ("x^2_1", ">>_1<<", "subscript belongs right after its name"),
        ("x[0]", ">>x<<", "not a function or a list"),
        ("(x + 1)2", ">>)2<<", "operator is missing"),
        ("1 000*x", ">>1 000<<", "operator is missing"),
        ("L = x\ny", ">>y<<", "new statement or the rest"),
        (r"L = x^2 \qquad (3)", ">>(3)<<", "new statement or the rest"),
        ("h = x; h = 2h\n+ h", ">>+ h<<", "new statement or the rest"),
        ("|x + 2|y| - 1|", "column 7", "open or close"),
        ("+y$", ">>$<<", "single quotes"),
        (r"\int x", r">>\int<<", "not among the LaTeX"),
        (r"\overline{x+y}", ">>", "only a name"),
        (r"\frac{d}{dx} x^2", ">>", "derivative sign"),
        (r"\sum_i x_i", r">>\sum<<", "write the terms out"),
        ("f(x) = x = y", "column 10", "one ="),
        ("f(x, x) = x", ">>f(x, x)<<", "same name"),
        ("f(a) = a; f(x, y)", ">>f(x, y)<<", "takes 1 input"),
        ("f(a) = f(a); f(x)", ">>", "100 deep"),
        ("tanh^-1(x)", ">>tanh^-1<<", "inverse"),
        ("x^{(2)}", ">>x^{(2)}<<", "for a power"),
        ("z = exp(x\nL = z)", ">>(<<", "never closed"),
        ("z = x\nL = z +", "line 2, column 7", "must follow +"),
        ("(x + y]", ">>]<<", "does not match"),
        ("exp(x", ">>(<<", "never closed"),
        ("0,5*x", ">>,<<", "write 0.5"),
        ("(0,5)*x", ">>(0,5)*x<<", "write 0.5"),
        ("x + 9^9^9^9", ">>9^9^9<<", "no finite real result"),
        ("ln(x - y)", ">>ln(x - y)<<", "no finite real result"),
        ("1e999*x", ">>1e999<<", "beyond the range"),
        ("x*e^2", ">>e<<", "add e=NUMBER"),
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

    assert 0 < value(nested(DEEPEST)) < x
    assert "100 deep" in fault(nested(DEEPEST + 1))
    assert value("x" + "+x" * 4999) == pytest.approx(5000 * x)
    assert value("x".ljust(LONGEST_FORMULA)) == x
    assert "10,000" in fault("x".ljust(LONGEST_FORMULA + 1))
    assert value("a=x" + ";a=a+1" * 1600) == pytest.approx(x + 1600)


@pytest.mark.parametrize("link", ["-", "x^", "√", "sin ", r"\frac1", r"\frac1{", r"x\over "])
def test_any_chain_is_refused_before_python_runs_out_of_stack(link):
    assert "100 deep" in fault(link * 500 + "x" + "}" * 500 * ("{" in link))


def test_functions_that_double_at_each_level_are_refused():
    tower = "f0(a) = a + 1" + "".join(f"; f{i + 1}(a) = f{i}(f{i}(a))" for i in range(30))
    assert "100,000" in fault(tower + "; f30(x)")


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


LATEX = [
    r"\frac",
    r"\sqrt",
    r"\left",
    r"\right",
    r"\hat",
    r"\text",
    r"\sigma",
    r"\sin",
    r"\over",
    r"\log",
    r"\\",
    r"\,",
    r"\rm",
    r"\big",
]


def test_nonsense_gets_only_our_own_one_line_errors():
    generator = random.Random(1)
    common = [*"xy2+-*^(),;=|", "max(", "dot(", "softmax(", "σ(", "x", "y", ")", "(x,y)"]
    rare = [*"e²⁻√½[]{}.'\\\"#:\n\0\x1b\ud800₁́๒∣｜", "1e400", "lambda", "9" * 500, "**"]
    rare += [*"_$&ˣ ", "sin", "f(x)=", "log_", "^{(1)}", "{,}", *LATEX]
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
        ["w=sin(pi/6)/2", "x=-sqrt(4)"],
        [r"w=\frac{1}{4}", "x=-ln(e^2)"],
        ["w=2^-2", "x=1-3"],
    ],
)
def test_values_as_typed(words):
    assert given_values(words) == pytest.approx({"w": 0.25, "x": -2})


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["w=1", "w=2"], "already has a value"),
        (["w=1,000"], "1.000 or 1000"),
        (["w=nan"], "cannot read"),
        (["w="], "cannot read"),
        (["w=(pi,2)"], "cannot read"),
        (["w=1/2pi"], "two ways"),
        (["x=1", "w=2*x"], "cannot read"),
        (["2w=1"], "starts with a letter"),
        (["+", "b", "w=1"], "in quotes"),
    ],
)
def test_bad_values(words, reason):
    with pytest.raises(FormulaError, match=reason):
        given_values(words)
