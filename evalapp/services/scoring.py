"""A folder's objective measures, as files and a table."""

from pathlib import Path

import pandas as pd

from conversion.parallel import Progress
from conversion.scoring import MEASURES, score
from evalapp.report.csv_file import csv_bytes
from evalapp.report.document import Table
from evalapp.report.scores import scores_table
from evalapp.services.out_folder import OutFolder
from evalapp.stats.objective import summarise

FILES = "sentences.csv", "summary.csv"

_SHARES = ["lp_outliers_2db", "lp_outliers_4db", "voicing_error"]
_SIGNED = ["theta_st", "source_theta_st", "performance_index"]


def score_folder(
    converted: Path,
    target: Path,
    source: Path | None,
    out: Path,
    *,
    seeds: int,
    cache: Path,
    progress: Progress | None,
) -> Table:
    """Writes `FILES` to `out`."""
    folder = OutFolder(out, f"the folder {converted.resolve()}")
    folder.check(FILES)
    scores = score(converted, target, source, seeds=seeds, cache=cache, progress=progress)
    sentences = pd.DataFrame([{"sentence": s, **row} for s, row in scores.sentences.items()])
    table = sentences.assign(system="", pair="")
    means = pd.concat([summarise(table, name) for name in MEASURES]).set_axis(MEASURES)
    limits = ["ci_low", "ci_high"]
    unsigned = means.index.difference(_SIGNED)
    means.loc[unsigned, limits] = means.loc[unsigned, limits].clip(lower=0)
    means.loc[_SHARES, limits] = means.loc[_SHARES, limits].clip(upper=1)
    # Student's interval does not suit a count of sentences.
    means.loc["identified_as_target", limits] = float("nan")
    summary = {"sentences": len(sentences), **means["mean"]}
    summary |= {f"{name}_{end}": means.at[name, end] for name in MEASURES for end in limits}
    tables = sentences, pd.DataFrame([summary | {"note": " ".join(scores.notes)}])
    folder.write(dict(zip(FILES, map(csv_bytes, tables), strict=True)))
    return scores_table(means, scores.notes)
