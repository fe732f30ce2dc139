"""Writing results to a folder."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from conversion.errors import listing
from conversion.files import atomic_write
from evalapp.errors import StudyError
from evalapp.report.files import csv_bytes, report_files
from evalapp.report.findings import Findings
from evalapp.services.results import study_results
from evalapp.store.engine import Store

_MANIFEST = ".evalapp-export"


class _Manifest(BaseModel):
    """What the last export to a folder was of, and the digest of each file that it wrote."""

    subject: str
    real: bool = False
    files: dict[str, str] = {}


def export_study(store: Store, name: str, out: Path, *, simulated: bool = False) -> list[Path]:
    results = study_results(store, name, simulated=simulated)
    tables: dict[str, pd.DataFrame] = {}
    for test, analysis in results.analyses.items():
        own = {"responses": results.responses[test]} | analysis.tables()
        tables |= {f"{test}/{stem}": table for stem, table in own.items()}
    tables |= results.objective.tables() | {"overview": results.overview}
    return _write(out, results.findings, tables, results.study_file)


def export_findings(findings: Findings, out: Path) -> list[Path]:
    """Of one test, as `analyze` has."""
    return _write(out, findings, findings.tests[0].analysis.tables(), None)


def _write(
    out: Path, findings: Findings, tables: Mapping[str, pd.DataFrame], study_file: str | None
) -> list[Path]:
    """Replaces an earlier export of the same listeners whole, and nobody else's files."""
    subject = "a ratings file" if study_file is None else f"the study '{findings.title}'"
    earlier = _Manifest(subject=subject)
    if (out / _MANIFEST).exists():
        earlier = _Manifest.model_validate_json((out / _MANIFEST).read_bytes())
    real = not findings.simulated and not findings.listeners.empty
    if earlier.subject != subject:
        raise StudyError(f"{out} has the results of {earlier.subject}. Choose another --out.")
    if earlier.real and not real:
        raise StudyError(
            f"{out} has real listeners' results, and these are not. Choose another --out."
        )

    def is_others(file: str) -> bool:
        path = out / file
        return path.exists() and _digest(path.read_bytes()) != earlier.files.get(file)

    files = {
        f"{stem}.csv": csv_bytes(table.assign(simulated=True) if findings.simulated else table)
        for stem, table in {**tables, "listeners": findings.listeners}.items()
    }
    files |= report_files(findings, folders=study_file is not None)
    if study_file is not None:
        files["study.built.toml" if is_others("study.toml") else "study.toml"] = study_file.encode()
    if taken := [
        file for file in files if is_others(file) and (out / file).read_bytes() != files[file]
    ]:
        raise StudyError(
            f"{out} has {listing(taken, 3)}, edited or from elsewhere. Move what you want to keep, "
            "or choose another --out."
        )
    for stale in (file for file in earlier.files if file not in files and not is_others(file)):
        if (out / stale).resolve().is_relative_to(out.resolve()):
            (out / stale).unlink(missing_ok=True)
    digests = {file: _digest(content) for file, content in files.items()}
    manifest = _Manifest(subject=subject, real=real, files=digests).model_dump_json()
    for file, content in (files | {_MANIFEST: manifest.encode()}).items():
        with atomic_write(out / file) as stream:
            stream.write(content)
    return [out / file for file in files]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
