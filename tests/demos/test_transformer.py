import re

from demos import transformer


def test_it_checks_compiles_and_learns_to_spell(capsys):
    transformer.main()
    printed, complaints = capsys.readouterr()
    assert "agree with backpropagation: True" in printed
    untrained = re.search("Untrained, it writes: (.*)", printed)[1].split()
    sampled = re.search(r"Sampling\n=+\n\n(.*?)\n\n", printed, re.DOTALL)[1].split()
    assert not set(untrained) & set(transformer.NUMBERS)
    assert len(set(sampled) & set(transformer.NUMBERS)) >= 20
    assert not re.sub(r"\r[^\r]*epoch[^\r\n]*\n?", "", complaints)  # a progress bar at most
