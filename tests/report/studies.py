"""Findings of every type from seeded answers, and a reader of the report's HTML."""

from html.parser import HTMLParser
from itertools import combinations

import numpy as np
import pandas as pd

from evalapp.report import findings
from evalapp.stats.analyse import analyse

NAMES = ("kestrel", "plover", "wagtail")
HOSTILE = (
    "<script>alert(1)</script>",
    "$x$ 5% a_b & #1",
    "[red]\\end{x} ~^",
    "Модель 声質変換",
    "bell\a\x1b[2J",
    "a-long-checkpoint-name-" * 4 + "final",
)
SCALES = {"mos": (1, 5), "similarity": (1, 4), "dcr": (1, 5), "mushra": (0, 100), "ccr": (-3, 3)}


def numbered(count):
    return [f"system{number:03}" for number in range(count)]


def answers(kind, systems=NAMES, listeners=12, sentences=4, pairs=0, spread=1.5):
    """Later systems are better, by 2 × `spread` noise SDs from the first to the last."""
    rng = np.random.default_rng(0)
    quality = dict(zip(systems, np.linspace(-spread, spread, len(systems)), strict=True))
    paired = kind in {"ccr", "preference"}
    conditions = list(combinations(systems, 2)) if paired else [(name,) for name in systems]
    table = pd.DataFrame(
        [
            (f"L{listener}", f"s{sentence}", *condition)
            for listener in range(listeners)
            for sentence in range(sentences)
            for condition in conditions
        ],
        columns=["listener", "sentence", *(["system_a", "system_b"] if paired else ["system"])],
    )
    pair = rng.integers(max(pairs, 1), size=len(table))
    if pairs:
        types = np.where(pair % 2, "cross-gender", "same-gender")
        table = table.assign(pair=[f"source{n}:target{n}" for n in pair], pair_type=types)
    opinion = table[table.columns[2]].map(quality).astype(float) + rng.normal(size=len(table))
    if paired:
        opinion -= table["system_b"].map(quality)
    if kind == "preference":
        return table.assign(choice=np.select([opinion > 0.4, opinion < -0.4], ["a", "b"], "equal"))
    if kind == "abx":
        return table.assign(correct=(opinion > 0).astype(int))
    if kind == "sinewave":
        return table.rename(columns={"system": "speaker"}).assign(
            answer=table["system"].where(opinion > -1, "nobody"),
            alternatives=rng.integers(2, 4, len(table)),
            text_shown=rng.integers(2, size=len(table)),
            own_voice=rng.integers(2, size=len(table)),
            taught=1,
        )
    low, high = SCALES[kind]
    return table.assign(score=(low + (high - low) * (0.5 + opinion / 5)).round().clip(low, high))


def found(kind, table, **more):
    analysis = analyse(table, kind)
    test = findings.TestFindings(kind, analysis, SCALES.get(kind))
    return findings.Findings("A study", [test], analysis.listeners, **more)


class Page(HTMLParser):
    """The `text` of each section by its id, the `rows` of all tables, and every tag."""

    def __init__(self, html):
        super().__init__()
        self.text, self.rows, self.tags = {"": ""}, [], []
        self._section, self._open = "", ""
        self.feed(html.decode())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self._open = tag
        if tag == "section":
            self._section = dict(attrs)["id"]
            self.text[self._section] = ""
        elif tag == "tr":
            self.rows.append([])
        elif tag in {"td", "th"}:
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self._open = ""

    def handle_data(self, data):
        if self._open in {"td", "th"}:
            self.rows[-1][-1] += data
        if self._open != "style":
            self.text[self._section] += f"{data} "
