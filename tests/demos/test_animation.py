import re

import numpy as np
from PIL import Image, ImageSequence

from demos import animation


def test_each_frame_shows_the_boundary_of_its_own_epoch(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    animation.main()
    printed, complaints = capsys.readouterr()
    assert int(re.search(r"(\d+) of 200 points right", printed)[1]) >= 195 and not complaints
    with Image.open(tmp_path / "out" / "animation.gif") as film:
        frames = [np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(film)]
    assert len(frames) == len(animation.SHOWN)
    first, middle, last = (frames[i][30:260, 60:320] for i in (0, len(frames) // 2, -1))
    for before, after in ((first, middle), (middle, last)):  # the regions, not the titles
        assert (abs(after - before).max(axis=2) > 20).mean() > 0.1
