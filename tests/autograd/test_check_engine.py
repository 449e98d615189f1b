# ruff: noqa: E501
import math

import micrograd.engine
import micrograd.nn
import pytest

from autograd import DomainError, Value
from autograd.checking import check_engine
from tests.autograd.engines import (
    BARE,
    CLASSES,
    CLOSURES,
    COUNTING,
    RECURSIVE,
    TAPE,
    TUPLES,
    engine,
)

C, T, R = CLOSURES, TUPLES, RECURSIVE
VISIT = "for u in v.below: visit(u)\n            order.append(v)"
BY_NUMBER = (
    "def __hash__(self): return hash(self.data)\n    def __eq__(a, b): return a.data == b.data"
)
NEG = "def __neg__(self):\n        y = V(-self.data)\n        def push(): self.grad -= y.grad\n        y.push = push\n        return y"
ANY = None

# fmt: off
# What is planted: the engine and its edits; then the cause, the methods blamed, and words to find.
BUGS = {
    "= in add": ((C, "grad += y.grad", "grad = y.grad"), "overwrite", "__add__", "+="),
    "= for one operand of mul": ((C, "b.grad += self", "b.grad = self"), "overwrite", "__mul__", "+="),
    "= in tanh": ((C, "+= (1 - t", "= (1 - t"), "overwrite", "tanh", "+="),
    "= in every rule": ((C, "+=", "="), "overwrite", "__add__ __mul__ __pow__ exp relu tanh", "+="),
    "= in the loop": ((T, "u.grad +=", "u.grad ="), "overwrite", ANY, "+="),
    "= in a recursion": ((R, "grad += share", "grad = share"), "overwrite", ANY, "+="),
    "no seed": ((C, "self.grad = 1.0", "pass"), "seed", "", "start from 1"),
    "seed is the value": ((T, "self.grad = 1\n", "self.grad = self.data\n"), "seed", "", "1"),
    "grad starts at 1": ((C, "self.grad = 0.0", "self.grad = 1.0"), "start", "", "start at 0"),
    "step not called": ((C, "v.push()", "v.push"), "idle", "", "runs the step"),
    "not reversed": ((C, "reversed(order)", "order"), "order", "", "reverse"),
    "preorder": ((C, VISIT, "order.insert(0, v)\n            for u in v.below: visit(u)"), "order", "", "order"),
    "breadth first": ((COUNTING, "if not waiting[u]:", "if u not in ready:"), "order", "", "order"),
    "waits once for a repeated operand": ((COUNTING, "            for u in v.below:", "            for u in set(v.below):"), "order", "", "order"),
    "hands down the local slope": ((R, "self.grad += share", "self.grad += share * above", "share=1.0", "share=1.0, above=1.0", "slope * share", "slope, share"), "product", "", "product of all"),
    "saved on the class": ((CLASSES, "return a * b", "Product.saved = b, a; return a * b", "self.below[1].data, self.below[0].data", "self.saved"), "shared state", "__mul__", "another call"),
    "no visited set": ((C, "if v in seen: return", "pass"), "repeated", "", "more than once"),
    "recursion passes the sum": ((R, "slope * share", "slope * self.grad"), "repeated", "", "again"),
    "one step only": ((C, "for v in reversed(order): v.push()", "self.push()"), "shallow", "", "one step"),
    "recursion reseeds": ((R, "self.grad += share", "self.grad = 1"), "reseeded", "", "to 1"),
    "equal by number": ((C, "def __neg__", f"{BY_NUMBER}\n    def __neg__"), "equality", "", "identity"),
    "visited by number": ((T, "id(v)", "v.data"), "equality", "", "identity"),
    "default list": ((C, "backward(self):\n        order, seen = [], set()", "backward(self, order=[]):\n        seen = set()"), "leftover", "", "default argument"),
    "loop uses data": ((T, "slope * v.grad", "slope * v.data"), "data", "", ".data"),
    "loop has no chain rule": ((T, "slope * v.grad", "slope"), "upstream", ANY, "chain rule is missing"),
    "operands in a set": ((T, "data, below, slopes\n", "data, set(below), slopes\n"), "set", ANY, "no order"),
    "operands in a dict": ((T, "zip(v.below, v.slopes)", "dict(zip(v.below, v.slopes)).items()"), "same operand", ANY, "same value"),
    "mul rules swapped": ((T, "(b.data, self.data))", "(self.data, b.data))"), "rule", "__mul__", "other operand"),
    "sub sign": ((T, "(1, -1)", "(1, 1)"), "rule", "__sub__", "right operand has the wrong sign"),
    "div lacks square": ((T, "b.data ** 2", "b.data"), "rule", "__truediv__", "right operand"),
    "pow exponent": ((C, "(n - 1)", "n"), "rule", "__pow__", "rule of __pow__"),
    "tanh plus": ((C, "1 - t.data", "1 + t.data"), "rule", "tanh", "rule of tanh"),
    "cos sign": ((T, "-math.sin", "math.sin"), "rule", "cos", "sign"),
    "sqrt half": ((T, "0.5 / self", "1 / self"), "rule", "sqrt", "factor of 2"),
    "relu always on": ((C, "if self.data > 0", "if r.data >= 0"), "rule", "relu", "rule of relu"),
    "leaky relu's leak": ((T, "(k,)", "(float(k == 1),)"), "rule", "leaky_relu", "rule of"),
    "exp has no chain rule": ((C, "e.data * e.grad", "e.data"), "upstream", "exp", "missing"),
    "tanh lacks brackets": ((C, "(1 - t.data ** 2)", "1 - t.data ** 2"), "upstream", "tanh", "brackets"),
    "relu gates on grad": ((C, "if self.data > 0", "if self.data > 0 < r.grad"), "upstream", "relu", "negative"),
    "tanh times data": ((C, "* t.grad", "* t.data"), "upstream", "tanh", ".data"),
    "step not attached": ((C, "t.push = push", "pass"), "no gradient", "tanh", "backward step"),
    "neg leaves the graph": ((C, "self * -1", "V(-self.data)"), "no gradient", "__neg__", "no gradient"),
    "exp lists no child": ((C, "exp(self.data), (self,)", "exp(self.data)"), "unlinked", "exp", "children"),
    "neg lists no child": ((C, "def __neg__(self): return self * -1", NEG), "unlinked", "__neg__", "children"),
    "mul lists one child": ((C, "* b.data, (self, b)", "* b.data, (self,)"), "unlinked", "__mul__", "children"),
    "rsub swapped": ((C, "-self + b", "self - b"), "swapped", "__rsub__", "reflected"),
    "rtruediv aliased": ((T, "def __rtruediv__(self, b): return lift(b) / self", "__rtruediv__ = __truediv__"), "swapped", "__rtruediv__", "reflected"),
    "sigmoid's value": ((T, "exp(-self.data)", "exp(self.data)"), "value", "sigmoid", "forward"),
    "numbers truncated": ((T, "else V(x)", "else V(int(x))"), "value", ANY, "plain number"),
    "constructor rounds": ((C, "self.data = data", "self.data = round(data, 4)"), "value", "", "constructor"),
    "step called at once": ((C, "e.push = push", "e.push = push()"), "error", "exp", "without calling"),
    "leaky relu crashes below 0": ((T, "else slope\n", "else slpoe\n"), "error", "leaky_relu", "NameError"),
    "no return": ((C, "return t\n", "pass\n"), "error", "tanh", "return statement"),
    "radd recurses": ((C, "return self + b\n", "return b + self\n"), "error", "__radd__", "itself"),
    "relu in place": ((C, "r = V(max(self.data, 0)", "self.data = max(self.data, 0)\n        r = V(self.data"), "mutation", "relu", ".data"),
    "step writes data": ((C, "self.grad += e.data", "self.data += e.data"), "mutation", "exp", ".data"),
}
# fmt: on


def right_cause(edits, kind, methods, words):
    report = check_engine(engine(*edits))
    assert not report and not report.ok and "FAILED: 1 finding." in str(report), report
    (found,) = report.findings
    assert found.kind == kind and words in found.cause, report
    assert methods is ANY or sorted(found.methods) == methods.split(), report


@pytest.mark.parametrize("bug", BUGS)
def test_one_planted_bug_is_one_finding_with_its_cause(bug):
    right_cause(*BUGS[bug])


@pytest.mark.parametrize(
    "correct",
    [
        *map(engine, (CLOSURES, TUPLES, RECURSIVE, COUNTING, TAPE, BARE, CLASSES)),
        engine(C, "set(below)", "list(below)", "self.data = data", "self.data = float(data)"),
        engine("import numpy\n" + T, "= data, below,", "= numpy.float32(data), below,"),
        engine(T, "math.log(self.data)", "math.log(self.data + 1e-12)"),
        type(
            "Child", (engine(T.replace("V(", "type(self)(").replace("type(self)(x)", "V(x)")),), {}
        ),
        engine(
            "import numpy\n" + C,
            "self.data = data",
            "self.data = numpy.array(data, float)",
            "grad = 0.0",
            "grad = numpy.zeros(())",
        ),
        engine(
            C,
            "math.tanh(self.data)",
            "(math.exp(2 * self.data) - 1) / (math.exp(2 * self.data) + 1)",
        ),
        engine(
            R,
            "grad = 0",
            "grad = None",
            "self.grad += share",
            "self.grad = lift(share) + (self.grad or 0)",
        ),
        micrograd.engine.Value,
        Value,
    ],
)
def test_correct_engines_pass_and_are_left_as_they_were(correct, capsys):
    before = dict(vars(correct))
    report = check_engine(correct)
    assert report and report.findings == [] and str(report).endswith("passed."), report
    assert check_engine(correct, lambda a, b: (a * b + a) * a, [1.5, -2]).ok
    assert dict(vars(correct)) == before and not capsys.readouterr().out


def test_pytorch_passes():
    torch = pytest.importorskip("torch")
    assert check_engine(lambda x: torch.tensor(float(x), requires_grad=True))


def test_what_micrograd_lacks_is_in_the_notes():
    lacking, depth, second = check_engine(micrograd.engine.Value).notes
    assert "exp" in lacking and "a ** b" in lacking and "relu" not in lacking
    assert "recursion limit" in depth and "3 times" in second
    assert check_engine(engine(COUNTING)).notes == ["not supported, so not tried: tanh"]


def test_a_finding_has_the_smallest_expression_and_both_gradients():
    (found,) = check_engine(engine(*BUGS["tanh plus"][0])).findings
    t = math.tanh(0.7)
    assert found.expression == "a.tanh() at a = 0.7"
    assert (found.yours, found.ours) == pytest.approx((1 + t * t, 1 - t * t))


@pytest.mark.parametrize("bug", ["= in the loop", "recursion passes the sum", "breadth first"])
def test_the_reported_expression_can_be_typed_in_and_fails(bug):
    mine = engine(*BUGS[bug][0])
    (found,) = check_engine(mine).findings
    code, at = found.expression.split(" at ")
    *lines, last = code.split("; ")
    for kind, expected in ((mine, found.yours), (Value, found.ours)):
        names = {name: kind(x) for name, x in eval(f"dict({at})").items()}
        exec("\n".join([*lines, f"({last}).backward()"]), names)
        assert names[found.symptom.split()[1][0]].grad == pytest.approx(expected)


def test_two_bugs_are_two_findings_and_what_is_made_from_them_waits():
    report = check_engine(engine(C, "(n - 1)", "n", "+= (1 - t", "= (1 - t"))
    assert [found.methods for found in report.findings] == [("__pow__",), ("tanh",)]
    assert any("__truediv__" in note and "check again" in note for note in report.notes)


def test_a_bug_that_shows_only_in_a_mixture_is_caught_without_a_guess():
    mine = engine(T, "-math.sin(self.data),", "-math.sin(self.data) * (len(self.below) != 1),")
    (found,) = check_engine(mine).findings
    assert found.kind == "unknown" and "cos" in found.expression


def test_an_unknown_method_is_never_called():
    mine = engine(C, "def __neg__", "def save(self): raise SystemExit\n    def __neg__")
    assert any(note.endswith(": save") for note in check_engine(mine).notes)


def neuron(w, x):
    return ((w * x + 1).tanh() - 0.5) ** 2


def test_on_a_function_it_finds_the_first_node_that_parts():
    report = check_engine(engine(*BUGS["tanh plus"][0]), neuron, [1.5, -0.2])
    assert "first part at v2 = v1 + 1" in report.summary and "from v3 = v2.tanh()" in report.summary
    assert [found.methods for found in report.findings] == [("tanh",)]
    report = check_engine(engine(*BUGS["rsub swapped"][0]), lambda xs: 1 - xs[0] * xs[1], [2, 3])
    assert "v2 = 1 - v1: yours gives 5, and gradwalk gives −5" in report.summary


def test_on_a_function_only_bugs_that_it_meets_count():
    mine = engine(C, "e.data * e.grad", "e.data", "1 - t.data", "1 + t.data")
    assert check_engine(mine, lambda a: a * a + a, [3])
    assert [found.methods for found in check_engine(mine, neuron, [1, 2]).findings] == [("tanh",)]


def test_a_bug_that_shows_only_at_the_users_numbers():
    mine = engine(C, "e.data * e.grad", "min(e.data, 1e6) * e.grad")
    assert check_engine(mine)
    (found,) = check_engine(mine, lambda a: (a * 2).exp(), [10]).findings
    assert found.methods == ("exp",) and "20" in found.expression


def test_a_model_that_f_closes_over_is_checked_and_keeps_its_gradients():
    model = micrograd.nn.MLP(2, [4, 1])
    assert check_engine(micrograd.engine.Value, lambda xs: (model(xs) - 1) ** 2, [1.5, -2])
    assert all(p.grad == 0 for p in model.parameters())
    mine = engine(C, "self.grad += b.data", "self.grad += 2 * b.data")
    w = mine(3.0)
    assert not check_engine(mine, lambda x: w * x, [2])


@pytest.mark.parametrize(("slope", "ok"), [(math.cos, True), (math.sin, False)])
def test_a_node_that_is_built_outside_the_class(slope, ok):
    mine = engine(T)
    report = check_engine(mine, lambda a: mine(math.sin(a.data), (a,), (slope(a.data),)) * a, [1])
    assert report.ok is ok and ("outside the class" in str(report)) is not ok


@pytest.mark.parametrize("source", [C, T])
def test_either_slope_at_a_kink_is_right(source):
    assert check_engine(engine(source), lambda a, b: (a - b).relu() * a, [2, 2])


def test_a_recursion_limit_or_a_random_function_is_a_note():
    theirs = micrograd.engine.Value
    deep = check_engine(theirs, lambda a: sum([a] * 3000), [1])
    assert deep.ok and "no gradient of f was compared" in deep.notes[0]
    random = check_engine(theirs, lambda a: micrograd.nn.Neuron(1, nonlin=False)([a]), [1])
    assert random.ok and "another result each time" in random.notes[0]


def test_the_class_is_restored_when_f_raises():
    mine = engine(C)
    before = dict(vars(mine))
    with pytest.raises(AttributeError, match="sin"):
        check_engine(mine, lambda a: a.sin(), [1])
    assert dict(vars(mine)) == before


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((micrograd.engine.Value(1),), TypeError, "the class itself"),
        ((float,), TypeError, "lacks .data, .grad, .backward"),
        ((micrograd.nn.MLP,), TypeError, "making one from 1.5 raised"),
        ((Value, neuron), TypeError, "together"),
        ((Value, neuron, [1, 2, 3]), TypeError, "cannot take 3"),
        ((Value, neuron, ["1", 2]), TypeError, "finite number"),
        ((Value, lambda a: a.data, [1]), TypeError, "must return one Value"),
        ((engine(C), lambda a: a**0.5, [0]), DomainError, "no finite derivative"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        check_engine(*arguments)


def test_a_rule_that_a_reflected_operator_shares_is_one_finding():
    reflected = "def __rmul__(self, b): return Product(b, self)\n    def __sub__"
    right_cause(
        (CLASSES, "def __sub__", reflected, "self.below[1].data, self.below[0].data", "1, 1"),
        "rule",
        "__mul__",
        "",
    )
