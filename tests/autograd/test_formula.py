import math
import shutil
import subprocess
import sys

import micrograd.engine
import pytest
import sympy as sp

import autograd as ag
import nn
from autograd import Value, Walk, custom_op, explain, ops, sigmoid, tanh
from autograd.formulas import formula
from autograd.passes.symbols import Symbol
from tests.autograd.samples import SAMPLES
from tests.autograd.written import differentiable_graphs, read_latex, read_text


def neuron(leaf=lambda name: Value(0.3, name)):
    w, x, b, y = map(leaf, "wxby")
    return ((y - sigmoid((w * x + b).named("z")).named("ŷ")) ** 2).named("L")


@pytest.mark.parametrize("loss", [neuron(), neuron(Symbol)], ids=["numbers", "symbols"])
def test_the_neuron(loss):
    f = formula(loss, "w")
    lines = ["∂L/∂w = −2·(y − ŷ)·ŷ·(1 − ŷ)·x", "  where ŷ = σ(z)", "        z = w·x + b"]
    assert str(f).splitlines() == lines
    assert r"\frac{\partial L}{\partial w} &= - 2\,\left(y - \hat{y}\right)\,\hat{y}" in f.latex
    assert f._repr_latex_() == f"$\\displaystyle {f.latex}$"
    w, x, b, y, out = sp.symbols("w x b y ŷ")
    assert sp.expand(f.sympy + 2 * (y - out) * out * (1 - out) * x) == 0
    true = sp.diff((y - 1 / (1 + sp.exp(-(w * x + b)))) ** 2, w)
    assert sp.simplify(f.sympy.subs(list(f.definitions.items())) - true) == 0
    assert sp.simplify(formula(loss, "w", expand=True).sympy - true) == 0
    assert str(formula(loss, "ŷ", expand=True)) == "∂L/∂ŷ = −2·(y − σ(w·x + b))"


def _cdf(x):
    return (1 + sp.erf(x / sp.sqrt(2))) / 2


def _choice(condition, a, b):
    return sp.Piecewise((a, condition), (b, True))


REFERENCES = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "neg": lambda x: -x,
    "pow": lambda a, b: a**b,
    "log2": lambda x: sp.log(x) / sp.log(2),
    "log10": lambda x: sp.log(x) / sp.log(10),
    "log1p": lambda x: sp.log(1 + x),
    "arctan": sp.atan,
    "sigmoid": lambda x: sp.exp(x) / (1 + sp.exp(x)),
    "softplus": lambda x: sp.log(1 + sp.exp(x)),
    "gelu": lambda x: x * _cdf(x),
    "relu": lambda x: _choice(x > 0, x, 0),
    "leaky_relu": lambda x, slope: _choice(x > 0, x, slope * x),
    "abs": sp.Abs,
    "maximum": sp.Max,
    "minimum": sp.Min,
    "step": lambda x: _choice(x > 0, 1, 0),
    "where": lambda c, a, b: _choice(sp.Ne(c, 0), a, b),
    "take": lambda i, *xs: sp.Piecewise(*[(x, sp.Eq(i, k)) for k, x in enumerate(xs)]),
    "total": sp.Add,
    "mean": lambda *xs: sum(xs) / len(xs),
    "dot": lambda *xs: xs[-1] + sum(w * x for w, x in zip(xs, xs[len(xs) // 2 : -1])),
    "logsumexp": lambda *xs: sp.log(sum(map(sp.exp, xs))),
    "softmax": lambda z, normaliser: sp.exp(z - normaliser),
    "sign": lambda x: _choice(x > 0, 1, -1),
    "gauss": lambda x: sp.exp(-(x**2)),
    "bell": lambda x: sp.diff(sp.atan(x), x),
    "normal_cdf": _cdf,
    "normal_pdf": lambda x: sp.diff(_cdf(x), x),
    "less": lambda a, b: _choice(a < b, 1, 0),
    "at_most": lambda a, b: _choice(a <= b, 1, 0),
    "equal": lambda a, b: _choice(sp.Eq(a, b), 1, 0),
    "unequal": lambda a, b: _choice(sp.Ne(a, b), 1, 0),
    "residue": lambda x: sp.S.Zero,
}


@pytest.mark.parametrize("name", [name for name in ops.TABLE if name != "detach"])
def test_every_operation_against_sympy(name):
    """Squared, so that the operation's value is in the formula as well as its slope."""
    points = [point for point in SAMPLES[name].smooth if max(map(abs, point)) < 50]
    assert points
    for point in points[-3:]:
        xs = [Value(number, f"x{i}") for i, number in enumerate(point)]
        real = [sp.Symbol(x.label, real=True) for x in xs]
        reference = (REFERENCES.get(name) or getattr(sp, name))(*real)
        at = {s: sp.Rational(x.data) for x, r in zip(xs, real) for s in (r, sp.Symbol(x.label))}
        for x, symbol in zip(xs, real):
            f = formula((ops.TABLE[name](*xs) + 2) ** 2, x, expand=True)
            true = float(sp.diff((reference + 2) ** 2, symbol).subs(at))
            assert float(f.sympy.subs(at)) == pytest.approx(true, rel=1e-12, abs=1e-300)
            assert not f.sympy.atoms(sp.Float) and f.latex.isascii() and str(f)


def test_what_is_printed_gives_the_gradient_on_random_graphs():
    read = 0
    for result in differentiable_graphs(250):
        numbers = {node.label: node.data for node in result.graph() if node.label}
        x = result.graph()[0]
        for expand in (False, True):
            try:
                f = formula(result, x, expand=expand, digits=17)
            except ValueError as refusal:
                assert "too large" in str(refusal)
                continue
            true = pytest.approx(x.grad, rel=1e-7, abs=1e-9)
            assert read_text(str(f).splitlines()[0].partition(" = ")[2], numbers) == true
            assert read_latex(f.latex.split("= ")[1].split("\\\\\n")[0], numbers) == true, f.latex
            assert not expand or "where" not in str(f)
            read += 1
        if read % 10 == 0:
            assert float(f.sympy.subs(numbers)) == true
    assert read > 450


def test_custom_operations():
    x, y, X = Value(0.5), Value(2), sp.Symbol("x")
    cube = custom_op("cube", lambda x: x**3, lambda x: 3 * x**2)
    f = formula(ag.sin(cube(x)), x)
    assert str(f).endswith("= 3·cos(cube(x))·x²") and f.sympy == sp.diff(sp.sin(X**3), X)
    opaque = custom_op("g", math.sinh, math.cosh)
    f = formula(opaque(x) ** 2, x)
    assert str(f).endswith("= 2·g(x)·g′(x)") and f.sympy == sp.diff(sp.Function("g")(X) ** 2, X)
    norm = custom_op("r", math.hypot, *[lambda *p, i=i: p[i] / math.hypot(*p) for i in (0, 1)])
    assert str(formula(norm(x, y), y)).endswith("= ∂₂r(x, y)")


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: x * x * x, "3·x²"),
        (lambda x: (x + 1) * (x - 1), "2·x"),
        (lambda x: x * ag.exp(x), "exp(x)(x + 1)"),
        (lambda x: 1 / (1 + x), "−1/(1 + x)²"),
        (lambda x: ag.sqrt(x * x), "x/√(x·x)"),
        (lambda x: (x**2) ** 0.5, "x/(x²)^0.5"),
        (lambda x: x ** (1 / 3), "1/(3·x^(2/3))"),
        (lambda x: (x - 1) ** 2 + (2 * x - 3) ** 2, "10·x − 14"),
        (lambda x: x**3 / 9, "x²/3"),
        (lambda x: 0.1 * x**3, "0.3·x²"),
        (lambda x: 0.1 * x + 0.2 * x - 0.3 * x, "0"),
        (lambda x: x * 1e-200 * 1e-200, "1e-200 × 1e-200"),
        (lambda x: 2**x, "2^x·ln(2)"),
        (ag.log10, "1/(x·ln(10))"),
        (ag.erf, "2·exp(−x²)/√(π)"),
        (tanh, "1 − tanh(x)²"),
        (lambda x: ag.detach(x) * x, "detach(x)"),
        (lambda x: ag.maximum(x, 1, 2), "[x is max(x, 1, 2)]"),
        (lambda x: ag.where(x > 0, x**2, -x), "2·x"),
        (lambda x: nn.binary_cross_entropy(sigmoid(x * 20), 0), "20·σ(x × 20)"),
    ],
)
def test_tidying(f, expected):
    x = Value(2)
    assert str(formula(f(x), x)).partition(" = ")[2] == expected


def test_a_choice_among_symbols_keeps_both_branches():
    x = Symbol("x")
    f = formula(ag.where(x > 0, x**2, -x), x)
    assert str(f).endswith("2·[0 < x]·x − (1 − [0 < x])")
    assert [f.sympy.subs("x", at) for at in (3, -3)] == [6, -1]
    f = formula(ag.take([Symbol(f"t{i}") for i in range(900)], x) ** 2, "t7")
    assert str(f).endswith("t899], x)·[x = 7]")


def test_cross_entropy_after_a_sigmoid():
    w, x, y = Value(0.3), Value(2), Value(1)
    z = w * x
    p = sigmoid(z)
    loss = -(y * ag.log(p) + (1 - y) * ag.log(1 - p))
    assert formula(loss, w).lines()[0] == "∂loss/∂w = (p − y)·x"


def test_a_name_that_could_come_apart_is_bracketed():
    f = formula(Value(1, "a + b") ** 3, "a + b")
    assert str(f).endswith("3·(a + b)²") and r"\left(\mathrm{a\ +\ b}\right)^{2}" in f.latex


def test_deep_nesting_is_refused_and_never_cut_short():
    chain, y = [Value(0.5)], Value(1)
    for _ in range(130):
        chain.append(tanh(chain[-1]))
    with pytest.raises(ValueError, match="nests over 120 deep"):
        formula(chain[-1] * y, y)
    with pytest.raises(ValueError, match="definition of h is too large"):
        _ = formula(chain[-1].named("h") * y, y).definitions


def test_a_tie_is_split():
    xs = [Value(1, name) for name in "abc"]
    assert formula(ag.maximum(xs), "a").sympy.subs(dict.fromkeys("abc", 1)) == sp.Rational(1, 3)


def test_a_recurrence_nests():
    w, h = Value(0.5), Value(0.2, "h0")
    for t in (1, 2):
        h = tanh(w * h).named(f"h{t}")
    assert str(formula(h, w)).startswith("∂h2/∂w = (1 − h2²)(w·(1 − h1²)·h0 + h1)")


def test_a_formula_that_would_explode_is_refused():
    chain = [Value(0.5, "x")]
    for t in range(25):
        chain.append((ag.sin(chain[-1]) * chain[-1]).named(f"h{t}"))
    assert len(str(formula(chain[-1], "x"))) < 2000
    with pytest.raises(ValueError, match=r"too large to write.*Leave out expand"):
        formula(chain[-1], "x", expand=True)
    for node in chain[1:]:
        node.label = None
    del node
    with pytest.raises(ValueError, match=r"too large to write.*\.named\(\)"):
        formula(chain[-1], "x")
    w = Value(3)
    assert str(formula(chain[-1] + w**2, w)).endswith("= 2·w")


def test_deep_nesting_does_not_stall_sympy():
    chain = [Value(0.5, "x")]
    for activation in [tanh, sigmoid] * 6:
        chain.append(activation(chain[-1] * 0.9 + 1))
    f = formula(chain[-1], "x")
    chain[-1].backward()
    assert float(f.sympy.xreplace({sp.Symbol("x"): sp.Float(0.5)})) == pytest.approx(chain[0].grad)


def test_long_definitions_are_abridged():
    model = nn.MLP(300, [50, 1], activation="tanh", seed=0)
    f = formula(model([0.1] * 300) ** 2, model.parameters()[0])
    assert "… + w50_300·x300 + b50" in str(f) and str(f).endswith("more") and len(f.latex) < 4000


LABELS = ["a:b", "<x>", r"\input{x}", "$x$%#~^&", "{a|b", "a + b", "x\ny", "__import__('os')"]


def test_labels_stay_text(tmp_path):
    page = []
    for label in [*LABELS, "learning_rate", "h_{t-1}", "x^{(2)}", r"h_{\bad}", "θ₁"]:
        f = formula(custom_op(label, math.sin, math.cos)(Value(1, label)) ** 2, label)
        assert label in str(f) and f.sympy.free_symbols == {sp.Symbol(label)}
        page.append(f._repr_latex_())
    assert r"\mathrm{learning\_rate}" in page[-5] and r"{\partial h_{t-1}}" in page[-4]
    assert r"\input" not in "".join(page) and r"{\partial \theta _{1}}" in page[-1]
    if not shutil.which("pdflatex"):
        pytest.skip("no pdflatex")
    start = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    body = "\n\n".join([*page, formula(neuron(), "w")._repr_latex_()])
    (tmp_path / "f.tex").write_text(start + body + r"\end{document}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "f.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_two_names_are_never_typeset_alike():
    latex = formula(Value(1, "w1") * Value(1, "w_1") * Value(1, "x"), "x").latex
    assert latex.endswith(r"\mathrm{w1}\,\mathrm{w\_1}")


def test_text_needs_no_sympy():
    code = "from autograd import Value; from autograd.formulas import formula; import sys\n"
    code += "x = Value(1); str(formula(x * x, x)); assert not {'sympy', 'numpy'} & {*sys.modules}"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("call", [formula, explain, lambda L, x: Walk(L, forward_from=x)])
def test_another_engines_value(call):
    ours, theirs = Value(1), micrograd.engine.Value(1)
    for arguments in ((theirs, ours), (ours, theirs)):
        with pytest.raises(TypeError, match=r"micrograd\.engine\.Value.*autograd\.Value"):
            call(*arguments)


def test_a_huge_graph_is_refused_before_any_algebra(monkeypatch):
    w, b = Value(0.5, "w"), Value(1, "b")
    L = sum(((w * k - 1) ** 2 for k in range(6000)), b * b)
    assert str(formula(L, b)) == "∂L/∂b = 2·b"
    monkeypatch.delattr("autograd.walking.expressions.Algebra.make")
    with pytest.raises(ValueError, match="spans over 5,000 edges"):
        formula(L, w)
