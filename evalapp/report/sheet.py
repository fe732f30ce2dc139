"""A figure laid out in points, once, and its bytes as SVG and PDF."""

import io
import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, cached_property
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, transforms
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path

from evalapp.report.document import printable
from evalapp.report.wording import SIMULATED

# The report's style sheet finds these by value, to give them its dark theme's.
INK, MUTED, GRID, ACCENT, PAPER = "#171c26", "#566070", "#dde1e8", "#0b63a8", "#ffffff"
FONT_PT = 8
LINE_PT = 10
AXIS_PT = 30
COLUMN_PT = 250

_FONT = "DejaVu Sans"
_MARGIN_PT = 4
_STYLE: dict[Any, Any] = {
    "font.size": FONT_PT,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "evalapp",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "savefig.transparent": True,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "xtick.major.size": 2.5,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor"], INK),
    "xtick.color": MUTED,
}


class Drawing:
    """Made within `styled`. The PDF is by far the slower, so it waits to be asked for."""

    def __init__(self, figure: Figure) -> None:
        self._figure, self._families = figure, list(mpl.rcParams["font.family"])
        self.width_pt, self.height_pt = map(float, 72 * figure.get_size_inches())
        self.svg = self._saved("svg", ["Date", "Creator", "Format", "Type"])

    @cached_property
    def pdf(self) -> bytes:
        with _style(self._families):
            return self._saved("pdf", ["CreationDate"])

    def _saved(self, form: str, left_out: Sequence[str]) -> bytes:
        content = io.BytesIO()
        self._figure.savefig(content, format=form, metadata=dict.fromkeys(left_out))
        return content.getvalue()


def styled(texts: Iterable[str]) -> AbstractContextManager[None]:
    """Our style, whatever the user's matplotlibrc says, with fonts for these texts."""
    return _style(_families(frozenset(map(ord, printable("".join(texts))))))


@contextmanager
def _style(families: list[str]) -> Iterator[None]:
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE | {"font.family": families})
        # With no font for a script, the PDF shows boxes. The SVG leaves it to the reader's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        # These remark on the weights and tables of whichever fonts are installed.
        for name in "fontTools.subset", "matplotlib.font_manager":
            logging.getLogger(name).setLevel(logging.ERROR)
        yield


def _families(characters: frozenset[int]) -> list[str]:
    """The bundled font, then installed ones for the characters that it lacks."""
    missing, families = set(characters), [_FONT]
    regular = (
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight in (400, 500) and "Last Resort" not in font.name
    )
    for font in sorted(regular, key=lambda f: (f.name != _FONT, "Sans" not in f.name, f.fname)):
        if not missing:
            break
        if covered := missing & _characters(font.fname):
            families.append(font.name)
            missing -= covered
    return [*dict.fromkeys(families), "sans-serif"]


@cache
def _characters(font_file: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(font_file).get_charmap())
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return frozenset()


def width_pt(texts: Iterable[str]) -> float:
    """Of the widest line."""
    font = font_manager.FontProperties()
    lines = {line for text in texts for line in text.splitlines()}
    measure = text_to_path.get_text_width_height_descent
    return max((measure(line, font, ismath=False)[0] for line in lines), default=0)


class Sheet:
    """Axes of a given size with room around them, and above them a key and any warning.

    The key has names and colours. A name with no colour is a remark.
    """

    def __init__(
        self,
        size: tuple[float, float],
        *,
        left: float,
        bottom: float,
        right: float = 12,
        key: Sequence[tuple[str, Any]] = (),
        simulated: bool,
    ) -> None:
        left += _MARGIN_PT
        self._width = left + size[0] + right
        places = self._flow([name for name, _ in key], left)
        key_lines = places[-1][1] + 1 if places else 0
        top = bottom + size[1] + _MARGIN_PT
        height = top + (key_lines + simulated) * (LINE_PT + 3) + 2
        self._figure = Figure((self._width / 72, height / 72))
        self._points = transforms.Affine2D().scale(1 / 72) + self._figure.dpi_scale_trans
        self.axes = self._figure.add_axes(
            (left / self._width, bottom / height, size[0] / self._width, size[1] / height)
        )
        self.axes.spines[["left", "top", "right"]].set_visible(False)
        self.axes.yaxis.set_visible(False)
        for (name, colour), (x, line) in zip(key, places, strict=True):
            y = top + (key_lines - 1 - line) * (LINE_PT + 3) + 2
            if colour is None:
                self._write(x, y, name, color=MUTED)
                continue
            swatch = Rectangle((x, y - 0.5), 7, 7, fc=colour, lw=0, transform=self._points)
            self._figure.add_artist(swatch)
            self._write(x + 10, y, name)
        if simulated:
            self._write(_MARGIN_PT, height - LINE_PT, SIMULATED, color=MUTED)

    def _flow(self, names: Sequence[str], left: float) -> list[tuple[float, int]]:
        """Each name's x and line. The key starts over the axes if it fits there."""
        widths = [width_pt([name]) + 18 for name in names]
        x = start = max(_MARGIN_PT, min(left, self._width - sum(widths)))
        line, places = 0, []
        for width in widths:
            if x + width > self._width + 6 and x > start:
                x, line = start, line + 1
            places.append((x, line))
            x += width
        return places

    def _write(self, x: float, y: float, text: str, **style: Any) -> None:
        self._figure.text(x, y, text, transform=self._points, **style)

    def label_rows(self, labels: Sequence[str], places: Iterable[float]) -> None:
        """As plain text, since a tick costs five artists."""
        beside = transforms.offset_copy(
            self.axes.get_yaxis_transform(), self._figure, x=-4, units="points"
        )
        for label, y in zip(labels, places, strict=True):
            self.axes.text(0, y, label, transform=beside, ha="right", va="center_baseline")

    def head_rows(self, heading: str, y: float) -> None:
        where = transforms.blended_transform_factory(self._points, self.axes.transData)
        self._figure.text(_MARGIN_PT, y, heading, transform=where, va="center", weight="bold")

    def drawing(self) -> Drawing:
        return Drawing(self._figure)
