"""Saving, restyling and showing a figure."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import graphviz
import pytest
from pygraphviz import AGraph

import viz
from autograd import Value
from tests.viz.drawn import nodes_by_name, shapes, xor
from tests.viz.needs import program
from viz.figures.escaping import plain_text

LABELS = ["a:b", "<x>", r"\nabla", '"&amp;"', "{a|b}", "가중치", "น้ำหนัก", "權重", "]", r"\N", "a\\"]
LABELS += ["&alpha;", "<!-- a -->", '<g id="a">', "it's", "</svg><script>"]


@pytest.mark.parametrize("label", LABELS)
def test_labels_are_shown_as_typed(label, capfd):
    figure = viz.draw(Value(1, label).exp(), focus=label)
    leaf, result = shapes(figure, "node")
    assert (leaf.texts[0], result.texts[2]) == (label, f"exp({label})")
    plain = graphviz.Digraph()
    plain.node("a", plain_text(label))
    assert shapes(viz.Figure(plain), "node")[0].texts == [label]
    assert capfd.readouterr().err == ""


def test_labels_survive_in_pdf_and_dot(tmp_path):
    labels = [label for label in LABELS if label.isascii()]
    figure = viz.draw(sum(Value(1, label) for label in labels))
    command = [program("pdftotext"), figure.save(tmp_path / "a.pdf"), "-"]
    text = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert [label for label in labels if label not in text] == []
    again = AGraph(str(figure.save(tmp_path / "a.dot"))).draw(format="svg", prog="dot").decode()
    assert set(re.findall("<text.*", again)) == set(re.findall("<text.*", figure.svg))


@pytest.mark.parametrize(
    ("label", "shown"),
    [("a\x00b\ud800", "a\ufffdb\ufffd"), ("a\nb", "a b"), ("x" * 10**5, "x" * 26 + "…" + "x" * 13)],
    ids=["control", "newline", "long"],
)
def test_labels_that_cannot_be_shown_as_typed(label, shown, capfd):
    assert shown in nodes_by_name(viz.draw(-Value(1, label)))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("b/가.pdf", b"%PDF"), ("a.dot", b"digraph")],
)
def test_formats(name, start, tmp_path, capfd):
    assert viz.draw(xor()).save(tmp_path / name).read_bytes().startswith(start)
    assert capfd.readouterr().err == ""


def test_an_unknown_format_leaves_the_old_file(tmp_path):
    old = tmp_path / "notes.txt"
    old.write_text("mine", "utf-8")
    with pytest.raises(ValueError, match=r"\.svg, \.png, \.pdf or \.dot, not as \.txt"):
        viz.draw(xor()).save(old)
    assert old.read_text("utf-8") == "mine"


def test_restyling_shows_in_the_next_rendering():
    figure = viz.draw(xor())
    assert "#abcdef" not in figure.svg
    figure.graph.attr(bgcolor="#abcdef", label="Exercise 3")
    figure.graph.node("note", "start here")
    figure.graph.edge("note", "n0")
    assert "#abcdef" in figure.svg and "Exercise 3" in figure.svg
    assert "start here" in nodes_by_name(figure)
    assert len(shapes(viz.Figure(figure.graph), "edge")) == 21
    figure.graph.edge("n0", "note")
    with pytest.raises(ValueError, match="closes a cycle"):
        figure.render("svg")


def test_the_same_expression_gives_the_same_drawing_and_a_page_has_no_id_twice():
    figure = viz.draw(xor())
    assert figure.svg == viz.draw(xor()).svg
    page = figure.svg + viz.draw(xor((0, 1))).svg + figure._repr_svg_() + figure._repr_svg_()
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids)) > 150


def test_threads_do_not_disturb_each_other():
    def drawn(n):
        return viz.draw(xor((n % 2, n // 2 % 2))).svg

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(drawn, range(16))) == [drawn(n) for n in range(4)] * 4
