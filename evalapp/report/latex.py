"""A table as LaTeX, for `\\input` in a paper."""

import re

from evalapp.report.document import Table, printable
from evalapp.report.wording import SIMULATED

_ROWS_ON_A_PAGE = 40
_LONGEST_UNWRAPPED = 28
_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # At the start of a row, these would be taken as options of the line break before it.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "−": "$-$",
        "θ": r"$\theta$",
        "“": "``",
        "”": "''",
    }
)


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_ESCAPES))


def latex_bytes(table: Table, *, simulated: bool) -> bytes:
    count = len(table.headers)
    longest = max((len(row[0]) for row in table.rows if len(row) > 1), default=0)
    names = r"p{0.3\linewidth}" if longest > _LONGEST_UNWRAPPED else "l"
    columns = names + "".join("r" if i in table.numeric else "l" for i in range(1, count))
    caption = [f"{SIMULATED}."] * simulated + [f"{table.title}.", *table.notes]
    rows = [
        " & ".join(map(_escaped, row))
        if len(row) > 1
        else rf"\multicolumn{{{count}}}{{l}}{{\emph{{{_escaped(row[0])}}}}}"
        for row in [table.headers, *table.rows]
    ]
    header, *body = (rf"{row} \\" for row in rows)
    titled = rf"\caption{{{_escaped(' '.join(caption))}}}"
    head, rest = [r"\toprule", header, r"\midrule"], [*body, r"\bottomrule"]
    if len(body) > _ROWS_ON_A_PAGE:
        packages = "booktabs,longtable"
        opening = [rf"\begin{{longtable}}{{{columns}}}", rf"{titled} \\", *head, r"\endfirsthead"]
        lines = [*opening, *head, r"\endhead", *rest, r"\end{longtable}"]
    else:
        packages = "booktabs"
        style = r"\centering\small\setlength{\tabcolsep}{4pt}"
        opening = [r"\begin{table}", style, titled, rf"\begin{{tabular}}{{{columns}}}"]
        lines = [*opening, *head, *rest, r"\end{tabular}", r"\end{table}"]
    lines[:0] = [
        rf"% Needs \usepackage{{{packages}}}.",
        "% Names in scripts other than Latin need XeLaTeX or LuaLaTeX, and a font that has them.",
    ]
    return "".join(f"{line}\n" for line in lines).encode()
