"""The ten graphs for slides, as the gallery shows them."""

import re
from pathlib import Path

import pytest

from demos import lectures

DOCS = Path(__file__).parents[2] / "docs"


def test_the_gallery_shows_what_the_demo_writes(tmp_path, monkeypatch):
    def words(picture):
        return re.sub(r"<[^>]*>|\s", "", picture.read_text("utf-8"))

    monkeypatch.chdir(tmp_path)
    lectures.main()
    shown = re.findall(r"\]\(images/lectures/(.+)\)", (DOCS / "gallery.md").read_text("utf-8"))
    assert sorted(shown) == sorted(path.name for path in Path("out").iterdir())
    for name in shown:
        assert words(DOCS / "images" / "lectures" / name) == words(Path("out", name)), (
            "make gallery"
        )


def test_mazurs_network_has_the_published_error():
    assert lectures.two_layers().data == pytest.approx(0.298371109)
