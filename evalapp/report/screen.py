"""A report's plots as images for the site's pages, light and dark."""

import re
from xml.etree import ElementTree

from evalapp.report.sheet import ACCENT, GRID, INK, MUTED, PAPER

_DARK = {INK: "#edf0f5", MUTED: "#a3adbd", GRID: "#3a4353", ACCENT: "#86bdf0", PAPER: "#1c212b"}
_SVG = "http://www.w3.org/2000/svg"
_FONT = re.compile(r"font: (?:(\d+) )?([\d.]+px) ")

ElementTree.register_namespace("", _SVG)


def image(svg: bytes, *, dark: bool) -> bytes:
    """With attributes in place of styles, which the site's security policy forbids."""
    root = ElementTree.fromstring(svg)
    root.attrib["stroke-linejoin"] = "round"
    for element in list(root.iter()):
        for sheet in element.findall(f"{{{_SVG}}}style"):
            element.remove(sheet)
        # Older matplotlibs write the shorthand, which has no attribute.
        style = _FONT.sub(
            lambda font: f"font-weight: {font[1] or 400}; font-size: {font[2]}; font-family: ",
            element.attrib.pop("style", ""),
        )
        for name, value in re.findall(r"([\w-]+): *([^;]+)", style):
            element.set(name, _DARK.get(value, value) if dark else value)
    return ElementTree.tostring(root, "utf-8")
