"""The report as one HTML file, which needs no script and no other file."""

import re
from collections.abc import Mapping

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalapp.report.sheet import Drawing
from evalapp.resources import bundled


def html_bytes(
    document: object, drawings: Mapping[tuple[str, str], Drawing], page: str = "report.html"
) -> bytes:
    """`drawings` are by the name of the test and the stem of the chart."""
    environment = Environment(
        loader=FileSystemLoader([bundled("templates") / "report", bundled("templates")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["inline"] = _inline
    template = environment.get_template(page)
    return template.render(document=document, drawings=drawings).encode()


def _inline(svg: bytes) -> Markup:
    """Without the prolog, and the ids of groups, which would repeat from plot to plot."""
    text = svg[svg.index(b"<svg") :].decode()
    return Markup(re.sub(r">\s+<", "><", re.sub(r'<g id="[^"]*"', "<g", text)))
