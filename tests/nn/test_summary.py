import nn


def test_the_layout_is_that_of_nnet():
    model = nn.MLP.from_weights([([[-3.04, 20], [1, 2]], [-152.291, 0]), ([[0.5, 7]], None)])
    assert model.summary().splitlines() == [
        "a 2-2-1 network with 8 weights",
        "  b->h1  i1->h1  i2->h1",
        "-152.29   -3.04   20.00",
        " b->h2 i1->h2 i2->h2",
        "  0.00   1.00   2.00",
        "h1->o1 h2->o1",
        "  0.50   7.00",
    ]


def test_hidden_units_are_numbered_through_the_layers_and_lines_wrap():
    summary = nn.MLP(30, [2, 2, 1], seed=0).summary()
    assert "b->h3 h1->h3 h2->h3" in summary
    assert "b->o1 h3->o1 h4->o1" in summary
    assert max(map(len, summary.splitlines())) <= 80
