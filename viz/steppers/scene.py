"""A picture's SVG with the shapes fixed, and the colours and text left for a frame to fill in."""

import re
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from viz import theme
from viz.folding.picture import Picture
from viz.graphs.drawing import figure_of
from viz.steppers.looks import Look

_NAMESPACE = "http://www.w3.org/2000/svg"
_INHERITED = ("fill", "stroke", "stroke-width", "stroke-dasharray")
_LEADING = 1.18  # a row's height, in units of its font size


class Scene:
    """`groups` holds each box's and link's `<g>` by id. The SVG has no ids and no tooltips."""

    def __init__(self, picture: Picture, looks: Mapping[str, Look]) -> None:
        drawn = figure_of(picture, taken=0).svg_with_ids("")
        self.svg = ElementTree.fromstring(drawn.replace(f' xmlns="{_NAMESPACE}"', "", 1))
        self.svg.attrib |= {"xmlns": _NAMESPACE, "font-family": theme.FONT}
        self.width, self.height = map(float, self.svg.attrib["viewBox"].split()[2:])
        self.groups: dict[str, Element] = {}
        for element in list(self.svg.iter()):
            element[:] = [child for child in element if child.tag != "title"]
            if element.tag == "a":
                element.tag, element.attrib = "g", {}
            if (name := element.attrib.pop("id", "")) in looks:
                self.groups[name] = element
                element.set("data-id", name)
                _hollow_out(element, looks[name])
        self.show(looks)

    def show(self, looks: Mapping[str, Look]) -> None:
        for name, (attributes, rows) in looks.items():
            self.groups[name].attrib |= attributes
            for text, row in zip(self.groups[name].iter("text"), rows):
                text[0].text, text[1].text = row.bold, row.plain
                text.set("fill", row.colour)

    def __str__(self) -> str:
        return ElementTree.tostring(self.svg, encoding="unicode")


def _hollow_out(group: Element, look: Look) -> None:
    """Make the shapes inherit their colours, and centre empty rows on the one that holds text."""
    shapes = [child for child in group if child.tag != "text"]
    plate = next(s for s in shapes if s.tag == "path" and s.get("fill") != "none")
    group[:] = [s for s in shapes if s is plate or s.get("d") != plate.get("d")]
    for shape in group:
        shape.attrib = {key: x for key, x in shape.items() if key not in _INHERITED}
        if shape.tag == "polygon":
            shape.attrib |= {"fill": "currentColor", "stroke": "none"}
        elif shape is not plate:
            shape.set("fill", "none")
    plate.set("class", "plate")
    if look.attributes["class"].startswith("edge"):
        plate.set("stroke-width", "1")

    numbers = [float(x) for x in re.findall(r"-?[\d.]+", plate.attrib["d"])]
    x, y = _middle(numbers[::2]), _middle(numbers[1::2])
    y -= _LEADING * sum(row.size for row in look.rows) / 2
    for row in look.rows:
        style = {"font-size": str(row.size), "text-anchor": "middle", "stroke": "none"}
        text = SubElement(group, "text", style, x=f"{x:.1f}", y=f"{y + 0.93 * row.size:.1f}")
        text.set("xml:space", "preserve")
        SubElement(text, "tspan", {"font-weight": "bold"})
        SubElement(text, "tspan")
        y += _LEADING * row.size


def _middle(numbers: Sequence[float]) -> float:
    return (min(numbers) + max(numbers)) / 2
