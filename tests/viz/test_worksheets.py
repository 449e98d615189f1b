"""Worksheets: the key is right, the exercise gives nothing away, and the LaTeX compiles."""

import html
import math
import os
import re
import subprocess
from base64 import b64decode
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context
from functools import partial
from itertools import chain

import pytest

import nn
import viz
from autograd import Value, dot, grade, log, sigmoid, tanh
from autograd.text import number
from tests.viz.drawn import xor
from tests.viz.needs import program
from tests.viz.page_graphs import LABELS, fan, labelled, shared_input, sigmoid_neuron
from viz.worksheets.worksheet import MOST_STEPS

ANSWERS = ["0.36", "0.589", "0.01231", "0.2219", "0.2421", "0.002686", "0.005372", "0.05372"]


def run(name, *arguments, cwd):
    done = subprocess.run([program(name), *arguments], cwd=cwd, capture_output=True, check=False)
    output = done.stdout.decode("utf-8", "replace")
    assert done.returncode == 0, output[-2000:]
    return output


def typeset(sheet, path):
    """The text of the PDF, picture included."""
    sheet.save(path)
    options = "-interaction=nonstopmode", "-halt-on-error", "-jobname=out"
    run("pdflatex", *options, path.name, cwd=path.parent)
    log = (path.parent / "out.log").read_text("latin-1")
    assert "Missing character" not in log and "Overfull" not in log
    return run("pdftotext", "-raw", "-enc", "UTF-8", "out.pdf", "-", cwd=path.parent)


def markdown(sheet, path):
    """The sheet's text, and the text in its picture."""
    text = sheet.save(path).read_text("utf-8")
    svg = (path.parent / re.search(r"!\[The graph\]\((.*)\)", text)[1]).read_text("utf-8")
    return text, html.unescape(" ".join(re.findall(r">([^<]+)<", svg)))


def test_the_key_has_the_published_numbers(tmp_path):
    text, picture = markdown(viz.worksheet(sigmoid_neuron(), answers=True), tmp_path / "key.md")
    assert "| ∂L/∂w₁ | −0.002686 |" in text and "___" not in text
    assert "| σ(z)(1 − σ(z)) | −0.2219 | 0.2421 | −0.05372 | −0.05372 |" in text
    assert all(answer in text and answer in picture for answer in ANSWERS)


def test_the_exercise_gives_nothing_away(tmp_path):
    text, picture = markdown(viz.worksheet(sigmoid_neuron()), tmp_path / "sheet.md")
    assert "w₁ = 0.2, w₂ = 0.5, x₁ = 0.05, x₂ = 0.1, b = 0.3" in text and "σ(z)" in picture
    assert set(re.findall(r"\d+\.\d+", text + picture)) == {
        "0.2",
        "0.5",
        "0.05",
        "0.1",
        "0.3",
        "0.7",
    }
    assert "(1 − σ" not in text


def test_a_folded_exercise_gives_nothing_away(tmp_path):
    weights = [([[1, 2, 3]] * 8, [1] * 8), ([[1] * 8], [0])]
    model = nn.MLP.from_weights(weights, activation="sigmoid")
    text, picture = markdown(viz.worksheet(model([-1, 1, -1]) ** 2), tmp_path / "sheet.md")
    assert "folded" in picture and not re.search(r"\d\.\d", text + picture)


def test_the_two_edges_of_a_square_are_told_apart():
    text = viz.worksheet(shared_input(), answers=True)._repr_markdown_()
    assert "(as operand 1) | x | 1 | 3 | 3 | −4 |" in text
    assert "(as operand 2) | x | 1 | 3 | 3 | −1 |" in text


def test_given_values_are_not_rounded():
    text = viz.worksheet(Value(1.000003, "x") - 1.000001)._repr_markdown_()
    assert "x = 1.000003," in text and "x − 1.000001" in text


def test_labels_stay_text_in_markdown(tmp_path):
    text, picture = markdown(viz.worksheet(labelled(), answers=True), tmp_path / "key.md")
    rows = text.partition("| gradient | value |\n|---|---|\n")[2].splitlines()
    for label, row in zip(LABELS, rows, strict=True):
        assert re.sub(r"\\(.)", r"\1", row) == f"| ∂L/∂{label} | 1 |"
        assert not set(re.sub(r"\\.", "", row[2:-6])) & set("\\|<>*_`$&[]~")
        assert label in picture


@pytest.mark.parametrize("answers", [False, True])
def test_latex_compiles_and_only_the_key_has_answers(tmp_path, answers):
    text = typeset(viz.worksheet(sigmoid_neuron(), answers), tmp_path / "week 1 가.tex")
    assert [answer in text for answer in ANSWERS] == [answers] * len(ANSWERS)
    assert len(list(tmp_path.glob("*.pdf"))) == 2  # ŷ, σ and w₁ need no pictures of letters


def test_labels_stay_text_in_latex(tmp_path):
    unruly = ["a\0\n\ud800", "W" * 20_000, "".join(map(chr, range(33, 70))), "\u0302", "é ç ½ ™"]
    text = typeset(viz.worksheet(labelled(LABELS + unruly)), tmp_path / "sheet.tex")
    last_table = "".join(text.rpartition("Collect the results")[2].split())
    has_font = [x for x in ("가중치", "權重") if run("fc-list", f":charset={ord(x[0]):x}", cwd=".")]
    for label in [*filter(str.isascii, LABELS), *has_font]:
        assert label in last_table.replace("‘", "`")


def test_sheets_with_different_names_keep_their_own_pictures(tmp_path):
    viz.worksheet(xor()).save(tmp_path / "문제.md")
    viz.worksheet(xor(), answers=True).save(tmp_path / "정답.md")
    assert len({path.read_bytes() for path in tmp_path.glob("*.svg")}) == 2


@pytest.mark.parametrize("name", ["sheet.md", "sheet.tex"])
def test_a_failed_save_leaves_the_old_files(tmp_path, monkeypatch, name):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    viz.worksheet(shared_input()).save(tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        viz.worksheet(xor()).save(tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_largest_sheet_compiles(tmp_path):
    sheet = viz.worksheet(fan(MOST_STEPS).named("cross_entropy"), answers=True)
    assert "\n500 " in typeset(sheet, tmp_path / "key.tex")


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="501 steps"):
        viz.worksheet(fan(MOST_STEPS + 1))
    with pytest.raises(ValueError, match=r"\.md or \.tex"):
        viz.worksheet(xor()).save(tmp_path / "sheet.pdf")
    with pytest.raises(TypeError, match="True or False"):
        viz.worksheet(xor(), "no")
    with pytest.raises(TypeError, match="title is text"):
        viz.worksheet(xor(), title=17)
    with pytest.raises(ValueError, match="for 2%"):
        viz.worksheet(xor(), tolerance=2)
    with pytest.raises(ValueError, match="fold up 5,004 steps"):
        viz.worksheet(sum([Value(1)] * 2502, 0) - 0, level="named")
    assert not list(tmp_path.iterdir())


def tables(sheet):
    """The opening sentences, and the cells of each table's rows."""
    blocks = re.sub(r"\\(.)", r"\1", sheet._repr_markdown_()).split("\n\n")
    found = [block.strip().splitlines()[2:] for block in blocks if block.startswith("|")]
    return blocks[1], *[[line[2:-2].split(" | ") for line in lines] for lines in found]


def calculate(text, names=()):
    """A printed formula, worked out by Python."""
    for old, new in {"−": "-", "×": "*", "·": "*", "²": "**2", ")(": ")*(", "^": "**"}.items():
        text = text.replace(old, new)
    text = re.sub("[₁-₉]", lambda found: f"[{ord(found[0]) - ord('₁')}]", text)
    functions = {
        "σ": lambda x: 1 / (1 + math.exp(-x)),
        "tanh": math.tanh,
        "ln": math.log,
        "exp": math.exp,
        "logsumexp": lambda *xs: math.log(sum(map(math.exp, xs))),
        "softmax": lambda *xs: [math.exp(x) / sum(map(math.exp, xs)) for x in xs],
    }
    return eval(text, functions, dict(names))


def solve(sheet, keep=float):
    """Every value and gradient, from the key's given numbers and formulas alone."""
    task, forward, backward, _ = tables(sheet)
    values = {name: calculate(x) for name, x in re.findall(r"(\w+) = ([^,]+),", task)}
    for name, formula, *_ in forward:
        values[name] = keep(calculate(formula, values))
    grads = {name: 1.0}
    for _, rule, local, *_ in backward:
        target, source = re.findall(r"/∂(\w+)", rule)[:2]
        amount = keep(grads[source] * keep(calculate(local, values)))
        grads[target] = keep(grads.get(target, 0) + amount)
    return {name: values[name] for name, *_ in forward}, grads


def network(seed):
    model = nn.MLP(6, [3, 2], activation="tanh", seed=seed)
    for i, weight in enumerate(model.parameters()):
        weight.named(f"w{i}")
    outputs = model([1 / 3, -0.7, 0.2, 1.1, 0.5, -2 / 7])
    for i, node in enumerate(node for node in outputs[0].graph() + outputs[1:] if node.op):
        node.named(f"h{i}")
    return nn.cross_entropy(outputs, 1, logits=True).named("L")


def saturated():
    y = sigmoid(Value(2, "w") * Value(5, "x") + Value(1, "b")).named("y")
    return ((Value(1, "t") - y) ** 2).named("L")


def cancelling_branches():
    x = Value(0.7, "x")
    return (tanh(x) - tanh(x * 1.001)).named("L")


def cancelling_givens():
    return ((Value(math.pi, "a") - Value(355 / 113, "b")) ** 2).named("L")


HARD = [*[partial(network, n) for n in range(4)], saturated, cancelling_branches, cancelling_givens]


@pytest.mark.parametrize("level", ["op", "named"])
@pytest.mark.parametrize("build", HARD)
def test_the_key_follows_from_the_sheet(build, level):
    key = viz.worksheet(build(), answers=True, level=level)
    task, forward, _, gradients = tables(key)
    assert task == tables(viz.worksheet(build(), level=level))[0]
    digits = int(re.search(r"Keep (\d+)", task)[1])
    values, grads = solve(key)
    for name, _, in_numbers, value in forward:
        assert value == number(values[name], digits)
        assert calculate(in_numbers) == pytest.approx(values[name], rel=0.02)
    for name, value in gradients:
        assert calculate(value) == pytest.approx(grads[name[4:]], rel=6 / 10**digits, abs=0)


@pytest.mark.parametrize("rounding", [ROUND_HALF_UP, ROUND_DOWN])
@pytest.mark.parametrize("level", ["op", "named"])
@pytest.mark.parametrize("build", HARD)
def test_working_to_the_stated_digits_is_marked_right(build, level, rounding):
    key = viz.worksheet(build(), answers=True, level=level, digits=2)
    context = Context(int(re.search(r"Keep (\d+)", tables(key)[0])[1]), rounding)
    values, grads = solve(key, lambda x: float(context.create_decimal(f"{x:.15g}")))
    assert grade(build(), grads, values=values, level=level)


def test_products_that_cancel_in_a_dot_get_more_digits():
    """To four digits, 0.7777 × 0.9001 is 0.7000, and the whole sum is 0."""
    z = dot([Value(0.7777), Value(0.7)], [Value(0.9001), Value(-1)])
    assert "Keep 7 significant" in tables(viz.worksheet(z))[0]


def test_a_student_who_truncates_is_allowed_for():
    """The product is 0.59999999, which rounds well but is cut to 0.5999."""
    loss = Value(0.59999999) * 1 - 0.598
    assert "Keep 5 significant" in tables(viz.worksheet(loss))[0]


def test_digits_are_added_only_where_they_help():
    for loss in (sigmoid_neuron(), xor(), sigmoid(Value(40)), Value(1) * 0.1 * 3 - 0.3):
        assert "Keep 4 significant" in tables(viz.worksheet(loss))[0]
    assert "Keep 17 significant" in tables(viz.worksheet(xor(), digits=17))[0]


def test_the_tolerance_is_stated_and_sets_the_digits():
    assert "An answer within 2% of the true value is right." in tables(viz.worksheet(xor()))[0]
    task = tables(viz.worksheet(sigmoid_neuron(), tolerance=0.0001))[0]
    assert "within 0.01% of" in task and "Keep 4" not in task


def test_rounding_the_givens_stays_in_the_domain_and_changes_no_value():
    x = Value(1 + 1e-5 / 3, "x")
    assert "x = 1.00000333" in tables(viz.worksheet(log(x - 1)))[0]
    assert x.data == 1 + 1e-5 / 3


def test_the_named_level_asks_about_named_nodes_only():
    w, x = Value(0.5), Value(2)
    h = tanh(w * x + 1)
    L = (h - 1) ** 2
    _, forward, backward, _ = tables(viz.worksheet(L, answers=True, level="named"))
    assert [row[:2] for row in forward] == [["h", "tanh(w·x + 1)"], ["L", "(h − 1)²"]]
    assert [row[2] for row in backward] == ["2·(h − 1)", "(1 − h²)·x", "(1 − h²)·w"]


def test_the_title_stays_text(tmp_path):
    title = r"Homework #2: <b>50% & $x_1$ \end{document}"
    assert title in typeset(viz.worksheet(xor(), title=title), tmp_path / "sheet.tex")
    key = viz.worksheet(xor(), answers=True, title=title)
    heading = key._repr_markdown_().splitlines()[0]
    assert re.sub(r"\\(.)", r"\1", heading) == f"# {title}: answers" and r"\<b\>" in heading
    assert f"<h1>{html.escape(title)}: answers</h1>" in key._repr_html_()


def test_a_notebook_gets_a_picture_that_markdown_it_allows_and_labels_as_text():
    sheet = viz.worksheet(labelled())
    for page in (sheet._repr_markdown_(), sheet._repr_html_()):
        (picture,) = re.findall(r"data:image/png;base64,([\w+/=]+)", page)
        assert b64decode(picture).startswith(b"\x89PNG")
    assert all(f"∂L/∂{html.escape(label)}<" in page for label in LABELS) and "</script" not in page


@pytest.mark.parametrize("build", [xor, partial(network, 0)])
def test_a_blank_has_room_for_its_answer_and_does_not_betray_it(build):
    blank, filled = (tables(viz.worksheet(build(), answers))[1:] for answers in (False, True))
    for rows, answers in zip(blank, filled, strict=True):
        assert len({row[-1] for row in rows}) == 1
        for room, answer in zip(chain(*rows), chain(*answers), strict=True):
            assert room == answer or room.count("_") >= 1.25 * len(answer)
