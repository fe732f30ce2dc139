"""Writing a study's results to a folder."""

from pathlib import Path

from conversion.files import atomic_write
from evalapp.errors import StudyError
from evalapp.report.files import csv_bytes, html_bytes
from evalapp.services.results import describe, study_results
from evalapp.store.engine import Store


def export_study(store: Store, name: str, out: Path, *, simulated: bool = False) -> list[Path]:
    results = study_results(store, name, simulated=simulated)
    tables = {}
    for test, analysis in results.analyses.items():
        tables[f"{test}/responses.csv"] = results.responses[test]
        tables |= {f"{test}/{kind}.csv": table for kind, table in analysis._asdict().items()}
    tables |= {
        "listeners.csv": results.listeners,
        "objective.csv": results.objective,
        "overview.csv": results.overview,
    }
    files = {
        out / file: csv_bytes(table.assign(simulated=True) if simulated else table)
        for file, table in tables.items()
    }
    files[out / "report.html"] = html_bytes(describe(results))
    study_file = out / "study.toml"
    if not study_file.exists():
        files[study_file] = results.study.study_file.encode()
    elif study_file.read_text("utf-8-sig", errors="replace") != results.study.study_file:
        raise StudyError(
            f"{study_file} is not the file that '{name}' was built from, so {out} holds other "
            "work. Export to another folder, or remove this one."
        )
    for path, content in files.items():
        with atomic_write(path) as file:
            file.write(content)
    return list(files)
