import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import get_font_names

import autograd
import nn
import viz
from autograd import Value

POINTS, SIDES = [[0, 0], [0, 1], [2, 0], [2, 1]], [0, 0, 1, 1]


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def curves(ax):
    return {line.get_label(): line.get_xydata().T for line in ax.lines}


def right_of_one():
    return nn.MLP.from_weights([([[5, 0]], [-5])], output="sigmoid")


def test_matplotlib_is_imported_on_first_use():
    code = "import sys, nn, viz; viz.network(nn.MLP(1, [1])); print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_each_plot_returns_the_axes_that_it_was_given():
    _, (a, b, c) = plt.subplots(1, 3)
    assert viz.plot_loss([1, 0.5], ax=a) is a
    assert viz.plot_boundary(right_of_one(), POINTS, SIDES, ax=b) is b
    assert viz.plot_activation("relu", ax=c) is c
    assert len(plt.get_fignums()) == 1


def test_loss_and_validation_loss():
    history = nn.fit(nn.MLP(2, [1], seed=0), POINTS, SIDES, epochs=3, validation=([[1, 1]], [3]))
    drawn = curves(viz.plot_loss(history))
    assert drawn["training"].tolist() == [[1, 2, 3], history.loss]
    assert drawn["validation"].tolist() == [[1, 2, 3], history.val_loss]


@pytest.mark.parametrize(
    ("losses", "scale"),
    [([Value(2), Value(1)], "linear"), ([1, 1e-3], "log"), ([1, 0], "linear"), ([1, -9], "linear")],
)
def test_the_scale_hides_no_loss(losses, scale):
    assert viz.plot_loss(losses).get_yscale() == scale


def test_a_later_curve_that_reaches_zero_is_not_hidden():
    assert viz.plot_loss([1, 0], viz.plot_loss([1, 1e-3])).get_yscale() == "linear"


@pytest.mark.parametrize("y", [[-1, -1, 1, 1], np.c_[SIDES], pd.Series(SIDES, dtype=bool)])
def test_the_boundary_lies_where_the_model_changes_its_mind(y):
    left, zeros, right, ones = viz.plot_boundary(right_of_one(), POINTS, y).collections
    assert left.get_paths()[0].vertices[:, 0].max() == pytest.approx(1, abs=0.01)
    assert right.get_paths()[0].vertices[:, 0].min() == pytest.approx(1, abs=0.01)
    assert (zeros.get_offsets().tolist(), ones.get_offsets().tolist()) == (POINTS[:2], POINTS[2:])


def test_a_misclassified_dot_keeps_its_colour():
    ax = viz.plot_boundary(right_of_one(), POINTS, [0, 1, 0, 1])
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    colours = [tuple(pixels[int(y), int(x)]) for x, y in ax.transData.transform(POINTS)]
    assert colours[0] == colours[2] != colours[1] == colours[3]


@pytest.mark.parametrize(
    ("bias", "y", "split"), [(-0.5, SIDES, 0.5), (-1, [-1, -1, 1, 1], 0), (0.5, [1, 1, 2, 2], 1.5)]
)
def test_a_model_trained_by_hand_is_split_where_y_says_and_the_legend_shows_it(bias, y, split):
    ax = viz.plot_boundary(nn.MLP.from_weights([([[1, 0]], [bias])]), POINTS, y)
    assert ax.collections[2].get_paths()[0].vertices[:, 0].min() == pytest.approx(1, abs=0.01)
    assert ax.get_legend().get_title().get_text() == f"split at {split}"


def test_a_logit_trained_by_hand_is_split_at_0():
    ax = viz.plot_boundary(nn.MLP.from_weights([([[0.1, 0]], [-0.1])]), POINTS, SIDES)
    assert ax.get_legend().get_title().get_text() == "split at 0"


@pytest.mark.parametrize("y", [[1, 1, 2, 2], [0.1, 0.1, 0.9, 0.9]])
def test_the_regions_of_a_model_fitted_to_two_numbers(y):
    nn.fit(model := nn.MLP(2, [1], seed=0), POINTS, y, epochs=500)
    ax = viz.plot_boundary(model, POINTS, y)
    assert ax.collections[2].get_paths()[0].vertices[:, 0].min() == pytest.approx(1, abs=0.01)
    assert [text.get_text() for text in ax.get_legend().texts] == [str(y[0]), str(y[-1])]


def test_one_hot_rows_are_classes():
    ax = viz.plot_boundary(nn.MLP(2, [3], seed=0), POINTS, np.eye(3)[[2, 0, 1, 1]])
    assert [len(dots.get_offsets()) for dots in ax.collections[1::2]] == [1, 2, 1]


def test_columns_and_classes_are_named_as_typed():
    X, y = pd.DataFrame(POINTS, columns=["$\\bad$", "b"]), ["_low", "_low", "$^$", "$^$"]
    model = nn.MLP(2, [2], seed=0)
    nn.fit(model, X, y, loss="cross_entropy")
    ax = viz.plot_boundary(model, X[["b", "$\\bad$"]], y)  # columns go by name, as in predict
    assert ax.collections[1].get_offsets().tolist() == POINTS[2:]
    ax.figure.canvas.draw()  # fails if either is read as TeX
    assert ax.get_ylabel() == "b"
    assert [text.get_text().strip() for text in ax.get_legend().texts] == ["\\$^\\$", "_low"]


@pytest.mark.parametrize("activation", ["tanh", autograd.tanh, lambda z: 2 * (2 * z).sigmoid() - 1])
def test_an_activation_and_its_derivative(activation):
    drawn = curves(viz.plot_activation(activation))
    (z, value), (_, slope) = drawn["f(z)"], drawn["f′(z)"]
    assert value == pytest.approx(np.tanh(z))
    assert slope == pytest.approx(np.cosh(z) ** -2)


def test_only_a_jump_breaks_a_curve():
    drawn = curves(viz.plot_activation("relu"))
    assert [np.isnan(drawn[name][1]).sum() for name in ("f(z)", "f′(z)")] == [0, 1]


def test_undefined_points_are_gaps_and_no_grad_is_written():
    scale = Value(2)
    drawn = curves(viz.plot_activation(lambda z: scale * z.log()))
    z, slope = drawn["f′(z)"]
    assert np.isnan(slope[z <= 0]).all()
    assert slope[z > 0] == pytest.approx(2 / z[z > 0])
    assert scale.grad == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: viz.plot_loss(nn.MLP(1, [1])), TypeError, "nn.fit returns"),
        (lambda: viz.plot_loss([]), ValueError, "one loss an epoch"),
        (lambda: viz.plot_boundary(len, POINTS, SIDES), TypeError, "takes an nn.Module"),
        (lambda: viz.plot_boundary(nn.MLP(3, [1]), [[1, 2, 3]], [0]), ValueError, "two inputs"),
        (lambda: viz.plot_boundary(right_of_one(), POINTS, [0, 1]), ValueError, "4 rows"),
        (lambda: viz.plot_boundary(right_of_one(), POINTS, [0, 1, 2, 1]), ValueError, "3 distinct"),
        (lambda: viz.plot_activation("rleu"), ValueError, "unknown activation"),
        (lambda: viz.plot_activation("softmax"), ValueError, "whole layer"),
        (lambda: viz.plot_activation("relu", limits=(1, 1)), ValueError, "limits"),
    ],
)
def test_refusals_leave_no_figure_behind(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert not plt.get_fignums()


@pytest.mark.filterwarnings("error:Glyph")
def test_a_label_in_another_script_gets_a_font(tmp_path):
    if "Noto Sans Thai" not in get_font_names():
        pytest.skip("needs a Thai font")
    ax = viz.plot_loss([2, 1], label="น้ำหนัก")
    ax.figure.savefig(tmp_path / "loss.png")
    assert len(ax.get_legend().get_texts()[0].get_fontfamily()) > 1


def test_a_label_that_starts_with_an_underscore_is_in_the_legend():
    (text,) = viz.plot_loss([2, 1], label="_a").get_legend().get_texts()
    assert text.get_text().strip() == "_a"
