"""Where a comparison's files go."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from conversion.grid import Cell
from evalapp.errors import StudyError
from evalapp.report.comparison.files import comparison_files, file_names
from evalapp.report.comparison.results import Comparison
from evalapp.services.compare_plan import Plan
from evalapp.services.out_folder import OutFolder

_SUBJECT = "a comparison of methods"


def check_output(out: Path, plan: Plan, *, audio: bool) -> None:
    """Refuse at once, and not after long work, what could not be written."""
    samples = [name for cell in plan.cells() for name in _audio_files(plan, cell)] if audio else []
    if len({name.casefold() for name in samples}) < len(samples):
        raise StudyError(
            "Two methods or pairs would share a folder of audio. List each method once, and give "
            "the speakers names without hyphens."
        )
    if audio and out.resolve().is_relative_to(plan.corpus.resolve()):
        raise StudyError(f"Audio in {out} would be taken for a speaker's. Choose another --out.")
    OutFolder(out, _SUBJECT).check([*file_names(plan.sizes, audio), *samples])


def write_output(
    out: Path, plan: Plan, comparison: Comparison, audio: Mapping[Cell, Sequence[Path]]
) -> None:
    samples = {
        name: path
        for cell, paths in audio.items()
        for name, path in zip(_audio_files(plan, cell), paths, strict=True)
    }
    OutFolder(out, _SUBJECT).write({**samples, **comparison_files(comparison)})


def _audio_files(plan: Plan, cell: Cell) -> list[str]:
    """A method's folder can serve a study as a system."""
    size = f"train-{cell.size}/" if len(plan.sizes) > 1 else ""
    method = re.sub(r"[^\w.+-]", "_", cell.system.replace("=", "-"))
    return [f"audio/{size}{method}/{cell.source}-{cell.target}/{s}.wav" for s in plan.test]
