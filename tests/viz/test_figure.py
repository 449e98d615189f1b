"""Saving, restyling and showing a figure."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import graphviz
import pytest
from pygraphviz import AGraph

import viz
from autograd import Value
from tests.viz.drawn import SVG, assert_nothing_overlaps, nodes_by_name, shapes, xor
from tests.viz.needs import program
from viz.figures.escaping import plain_text

LABELS = ["a:b", "<x>", r"\nabla", '"&amp;"', "{a|b}", "가중치", "น้ำหนัก", "權重", "]", r"\N", "a\\"]
LABELS += ["&alpha;", "<!-- a -->", '<g id="a">', "it's", "</svg><script>"]


@pytest.mark.parametrize("label", LABELS)
def test_labels_are_shown_as_typed(label, capfd):
    figure = viz.draw(Value(1, label).exp(), focus=label)
    leaf, result = shapes(figure, "node")
    assert (leaf.name, result.texts[1]) == (label, f"exp({label})")
    plain = graphviz.Digraph()
    plain.node("a", plain_text(label))
    assert shapes(viz.Figure(plain), "node")[0].texts == [label]
    assert capfd.readouterr().err == ""


def test_labels_survive_in_pdf_and_dot(tmp_path):
    labels = [label for label in LABELS if label.isascii()]
    figure = viz.draw(sum(Value(1, label) for label in labels), level="op")
    command = [program("pdftotext"), figure.save(tmp_path / "a.pdf"), "-"]
    text = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert [label for label in labels if label not in text] == []
    again = AGraph(str(figure.save(tmp_path / "a.dot"))).draw(format="svg", prog="dot").decode()
    spans = {text.text for text in ElementTree.fromstring(again).iter(f"{SVG}text")}
    assert spans >= set(labels)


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
    assert_nothing_overlaps(figure)
    assert viz.Figure(figure.graph).svg.count('class="edge') == 21
    figure.graph.edge("n0", "note")
    with pytest.raises(ValueError, match="closes a cycle"):
        figure.render("svg")


def test_the_same_expression_gives_the_same_drawing_and_a_page_has_no_id_twice():
    figure = viz.draw(xor())
    assert figure.svg == viz.draw(xor()).svg
    page = figure.svg + viz.draw(xor((0, 1))).svg + figure._repr_svg_() + figure._repr_svg_()
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids)) > 120


def test_threads_do_not_disturb_each_other():
    def drawn(n):
        return viz.draw(xor((n % 2, n // 2 % 2))).svg

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(drawn, range(16))) == [drawn(n) for n in range(4)] * 4


@pytest.mark.parametrize(
    ("label", "spans"),
    [
        ("w_1", "w|↓1"),
        ("h_{t-1}", "h|↓t−1"),
        ("x^{(2)}", "x|↑(2)"),
        ("W_hh", "W|↓hh"),
        ("ŷ_10^{<b>}", "ŷ|↓10|↑<b>"),
        ("loss_{l2-norm}", "loss|↓l2-norm"),
        *[
            (x, x)
            for x in ("learning_rate", "h_prev", "w1_2", "out_h1", "_w", "w_", "w_1_2", "a_{")
        ],
    ],
)
def test_scripts_are_set_where_they_are_plainly_meant(label, spans):
    figure = viz.draw(Value(1, label).exp())
    leaf, result = [
        g for g in ElementTree.fromstring(figure.svg).iter() if "node" in g.get("class", "")
    ]
    found, level = [], 0
    for span in leaf.find(f"{SVG}text")[:-2]:
        level += float(span.get("dy", 0))
        found.append(("↓" if level > 0 else "↑" if level < 0 else "") + span.text)
    assert "|".join(found) == spans
    assert (
        "".join(result.findall(f"{SVG}text")[1].itertext()) == f"exp({re.sub('[|↓↑]', '', spans)})"
    )


def test_fontsize_enlarges_the_text_and_the_boxes():
    figure = viz.draw(xor())
    before, png = nodes_by_name(figure)["h1"].frame, figure.render("png")
    figure.graph.attr("node", fontsize="24")
    after = nodes_by_name(figure)["h1"].frame
    assert after[2:] - after[:2] == pytest.approx(2 * (before[2:] - before[:2]), 0.02)
    assert re.search(r'font-size="24"[^>]*>σ\(z1\)', figure.svg)
    assert 'point-size="24"' in figure.render("dot").decode() and figure.render("png") != png
    assert_nothing_overlaps(figure)
    figure.graph.attr("node", fontsize="large")
    with pytest.raises(ValueError, match="fontsize is a number"):
        figure.render("svg")


def test_one_box_can_be_restyled_and_relabelled():
    figure = viz.draw(Value(1, "a").exp())
    figure.graph.node("n0", "a much longer label of my own", shape="ellipse", fillcolor="pink")
    figure.graph.attr("node", fontname="Courier")
    assert re.search(r'<ellipse fill="pink".*my own', figure.svg, re.DOTALL)
    assert re.search(r'font-family="Courier[^>]*>exp\(a\)', figure.svg)


def test_a_notebook_that_is_not_trusted_gets_a_png():
    from IPython.core.formatters import DisplayFormatter

    shown, _ = DisplayFormatter().format(viz.draw(xor()))
    assert {"image/svg+xml", "image/png"} <= set(shown)


def last_words(program, folder, **environment):
    start = "import viz; from autograd import Value; figure = viz.draw(Value(1).exp())\n"
    done = subprocess.run(
        [sys.executable, "-c", start + program],
        env=os.environ | environment | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])},
        capture_output=True,
        encoding="utf-8",
    )
    return done.stdout, done.stderr


def test_a_missing_library_is_named_with_what_to_install(tmp_path):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libX11.so.6: no such file')")
    _, error = last_words("figure.svg", tmp_path)
    assert re.match(r"ImportError: .*libX11.so.6.*apt install .*libx11-6", error.splitlines()[-1])
    assert "During handling" not in error


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not use fontconfig")
def test_without_fonts_an_svg_works_and_a_png_says_what_to_install(tmp_path):
    (tmp_path / "fonts.conf").write_text(
        f"<fontconfig><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    program = "print('exp(' in figure.svg, figure._repr_png_()); figure.render('png')"
    said, error = last_words(program, tmp_path, FONTCONFIG_FILE=str(tmp_path / "fonts.conf"))
    assert said == "True None\n"
    assert re.match("OSError: .*apt install fonts-liberation", error.splitlines()[-1])
    assert error.startswith("Traceback")
