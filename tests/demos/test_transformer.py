from demos import transformer


def test_it_checks_compiles_and_learns_the_text(capsys):
    transformer.main()
    printed, complaints = capsys.readouterr()
    assert "agree with backpropagation: True" in printed
    assert "the cat sat on the" in printed
    assert not complaints
