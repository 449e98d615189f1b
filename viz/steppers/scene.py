"""The picture as the page holds it: fixed shapes for the scripts to fill in, and dark colours."""

import re
from colorsys import hls_to_rgb, rgb_to_hls
from functools import cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from viz import theme
from viz.folding.picture import Picture
from viz.graphs.drawing import figure_of
from viz.steppers.content import COLOURS

_NAMESPACE = "http://www.w3.org/2000/svg"
_INHERITED = {
    ("font-family", theme.FONT),
    ("fill", theme.INK),
    ("text-anchor", "middle"),
    ("{http://www.w3.org/XML/1998/namespace}space", "preserve"),
}
_NUMBER = re.compile(r"-?[\d.]+")
_DARK_PAPER = 0.0103  # the luminance of page.css's


def scene_of(picture: Picture) -> str:
    """The SVG, less what the style and the scripts supply, which is nearly half of it.

    It has `data-id` for `id`, so that two pages in one document share none.
    """
    drawn = figure_of(picture, roomy=True, legend=False).svg_with_ids("")
    svg = ElementTree.fromstring(drawn.replace(f' xmlns="{_NAMESPACE}"', "", 1))
    for element in list(svg.iter()):
        element[:] = [child for child in element if child.tag != "title"]
        element.attrib = {key: x for key, x in element.items() if (key, x) not in _INHERITED}
        name, kinds = element.attrib.pop("id", ""), element.get("class", "").split()
        if {"node", "edge", "sum"}.intersection(kinds):
            element.attrib |= {"data-id": name, "class": " ".join(x for x in kinds if x != "final")}
            _simplify(element)
    svg.attrib |= {"font-family": theme.FONT, "fill": theme.INK, "text-anchor": "middle"}
    return ElementTree.tostring(svg, encoding="unicode").replace(">\n<", "><")


def _simplify(group: Element) -> None:
    """Make a box a `<rect>` and a wire one path. The scripts give a wire its colour and width."""
    wires = group.findall("*[@class='wire']")
    for wire in wires[1:]:
        group.remove(wire)
    if wires:
        wires[0].attrib = {"class": "wire", "d": _rounded("".join(x.attrib["d"] for x in wires))}
    for head in group.iterfind("*[@class='head']"):
        head.attrib = {"class": "head", "points": _rounded(head.attrib["points"])}
    for plate in group.iterfind("path[@class='plate']"):
        numbers = [*map(float, _NUMBER.findall(plate.attrib.pop("d")))]
        xs, ys = numbers[::2], numbers[1::2]
        sides = {"x": min(xs), "y": min(ys), "width": max(xs) - min(xs)}
        sides |= {"height": max(ys) - min(ys), "rx": max(xs) - xs[0]}
        plate.tag = "rect"
        plate.attrib |= {key: f"{x:.1f}" for key, x in sides.items()}


def _rounded(coordinates: str) -> str:
    return _NUMBER.sub(lambda found: f"{float(found[0]):.1f}".removesuffix(".0"), coordinates)


def scene_style(scene: str) -> str:
    """The highlight, and for a dark page a counterpart to each colour of the scene."""
    colours = sorted({*re.findall(r'(?:fill|stroke)="(#[0-9a-f]{6})"', scene), *COLOURS.values()})
    rules = [
        f':where(.gradwalk [{paint}="{colour}"]) {{ {paint}: {_for_the_dark(colour)}; }}'
        for colour in colours
        for paint in ("fill", "stroke")
    ]
    light, dark = [
        f".gradwalk {{ --highlight: {colour}; }}"
        for colour in (theme.HIGHLIGHT, _for_the_dark(theme.HIGHLIGHT))
    ]
    return "\n".join([light, "@media (prefers-color-scheme: dark) {", dark, *rules, "}"])


@cache
def _for_the_dark(colour: str) -> str:
    """The same hue, as far from dark paper as it was from white, so all contrasts are kept."""
    rgb = [int(colour[i : i + 2], 16) / 255 for i in (1, 3, 5)]
    wanted = 1.05 * (_DARK_PAPER + 0.05) / (_luminance(*rgb) + 0.05) - 0.05
    hue, _, saturation = rgb_to_hls(*rgb)
    shades = [hls_to_rgb(hue, light / 255, 0.8 * saturation) for light in range(256)]
    shade = min(shades, key=lambda shade: abs(_luminance(*shade) - wanted))
    return "#" + "".join(f"{round(255 * x):02x}" for x in shade)


def _luminance(*rgb: float) -> float:
    """As WCAG defines it."""
    linear = [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in rgb]
    return float(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2])
