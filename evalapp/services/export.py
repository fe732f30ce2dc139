"""Writing results to a folder."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from evalapp.report.csv_file import csv_bytes
from evalapp.report.files import Drawings, report_files
from evalapp.report.findings import Findings
from evalapp.services.out_folder import OutFolder
from evalapp.services.results import Results, study_results
from evalapp.store.engine import Store


def export_study(store: Store, name: str, out: Path, *, simulated: bool = False) -> list[Path]:
    return export_results(study_results(store, name, simulated=simulated), out)


def export_results(results: Results, out: Path, drawings: Drawings | None = None) -> list[Path]:
    """With the plots' `drawings`, if they are already made."""
    tables: dict[str, pd.DataFrame] = {}
    for test, analysis in results.analyses.items():
        own = {"responses": results.responses[test]} | analysis.tables()
        tables |= {f"{test}/{stem}": table for stem, table in own.items()}
    tables |= results.objective.tables() | {"overview": results.overview}
    return _write(out, results.findings, tables, results.study_file, drawings)


def export_findings(findings: Findings, out: Path) -> list[Path]:
    """Of one test, as `analyze` has."""
    return _write(out, findings, findings.tests[0].analysis.tables(), None)


def _write(
    out: Path,
    findings: Findings,
    tables: Mapping[str, pd.DataFrame],
    study_file: str | None,
    drawings: Drawings | None = None,
) -> list[Path]:
    """Replaces an earlier export of the same listeners whole, and nobody else's files."""
    subject = "a ratings file" if study_file is None else f"the study '{findings.title}'"
    folder = OutFolder(out, subject, real=not findings.simulated and not findings.listeners.empty)
    files = {
        f"{stem}.csv": csv_bytes(table.assign(simulated=True) if findings.simulated else table)
        for stem, table in {**tables, "listeners": findings.listeners}.items()
    }
    files |= report_files(findings, folders=study_file is not None, drawings=drawings)
    if study_file is not None:
        taken = folder.is_others("study.toml")
        files["study.built.toml" if taken else "study.toml"] = study_file.encode()
    folder.write(files)
    return [out / file for file in files]
