"""Writing a study's results to a folder."""

from pathlib import Path

from conversion.files import atomic_write
from evalapp.errors import StudyError
from evalapp.report.files import csv_bytes, html_bytes
from evalapp.services.results import Results, describe, study_results
from evalapp.store.engine import Store

_MARKER = ".evalapp-export"
"""Names the study, whether its listeners are real, and the study file that the export wrote."""


def export_study(store: Store, name: str, out: Path, *, simulated: bool = False) -> list[Path]:
    results = study_results(store, name, simulated=simulated)
    tables = {}
    for test, analysis in results.analyses.items():
        tables[f"{test}/responses.csv"] = results.responses[test]
        tables |= {f"{test}/{kind}.csv": table for kind, table in analysis._asdict().items()}
    tables |= {f"{test}/breakdown.csv": table for test, table in results.breakdowns.items()}
    tables |= {
        "listeners.csv": results.listeners,
        "objective.csv": results.objective,
        "overview.csv": results.overview,
    }
    files = {
        file: csv_bytes(table.assign(simulated=True) if simulated else table)
        for file, table in tables.items()
    }
    files["report.html"] = html_bytes(describe(results))
    files |= _study_file_and_marker(results, out)
    for file, content in files.items():
        with atomic_write(out / file) as stream:
            stream.write(content)
    return [out / file for file in files if file != _MARKER]


def _study_file_and_marker(results: Results, out: Path) -> dict[str, bytes]:
    """Refuses to replace other results, and never replaces a study file that someone wrote."""
    name, text = results.study.script.name, results.study.study_file
    real = "real" if len(results.listeners) and not results.simulated else "none"
    marker = out / _MARKER
    earlier = marker.read_bytes().decode().split("\n", 2) if marker.exists() else [name, "none", ""]
    if earlier[0] != name:
        raise StudyError(f"{out} has the results of '{earlier[0]}'. Choose another --out.")
    if (earlier[1], real) == ("real", "none"):
        raise StudyError(
            f"{out} has real listeners' results, and these are not. Choose another --out."
        )
    copy = out / "study.toml"
    ours = not copy.exists() or copy.read_bytes() == earlier[2].encode()
    return {
        "study.toml" if ours else "study.built.toml": text.encode(),
        _MARKER: f"{name}\n{real}\n{text if ours else ''}".encode(),
    }
