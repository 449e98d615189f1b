"""The frames as SVGs of one size, each with its caption."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement

from viz import theme
from viz.figures.escaping import shortened, span
from viz.figures.rendering import measure
from viz.folding.picture import Picture
from viz.steppers.frames import Frame
from viz.steppers.looks import LIT, Look
from viz.steppers.scene import Scene

_SIZE, _LINE, _MARGIN = 14, 20, 14


def slides(picture: Picture, frames: Sequence[Frame]) -> Iterator[str]:
    scene = Scene(picture, frames[0].changes)
    captions = [[frame.title, *[shortened(x, 400) for x in frame.lines]] for frame in frames]
    sizes = measure([f"<{span(line, _SIZE, theme.INK)}>" for lines in captions for line in lines])
    width = round(max(scene.width, 1.05 * max(size[0] for size in sizes) + 2 * _MARGIN))
    height = round(scene.height + _LINE * max(map(len, captions)) + _MARGIN)
    left = (scene.width - width) / 2
    scene.svg.attrib |= {"width": f"{width}pt", "height": f"{height}pt"}
    scene.svg.set("viewBox", f"{left} 0 {width} {height}")
    paper = Element("rect", x=str(left), width=str(width), height=str(height), fill=theme.PAPER)
    scene.svg.insert(0, paper)
    caption = SubElement(scene.svg, "g", {"class": "caption", "text-anchor": "middle"})

    looks: dict[str, Look] = {}
    for frame, lines in zip(frames, captions):
        looks |= frame.changes
        scene.show(frame.changes)
        for name in frame.lit:
            scene.groups[name].attrib |= LIT
        del caption[:]
        for row, line in enumerate(lines):
            style = {"font-size": str(_SIZE), "fill": theme.INK if row else theme.MUTED}
            x, y = scene.width / 2, scene.height + _LINE * (row + 1)
            SubElement(caption, "text", style, x=str(x), y=str(y)).text = line
        yield str(scene)
        scene.show({name: looks[name] for name in frame.lit})
