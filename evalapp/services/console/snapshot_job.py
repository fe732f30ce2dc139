"""Making a snapshot of a study's results, in a worker process: tables, then plots, then files."""

import gc
import json
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from filelock import FileLock, Timeout

from conversion.files import atomic_write
from evalapp.errors import NoSuchError
from evalapp.report.document import plain
from evalapp.report.findings import Findings
from evalapp.report.objective import AGAINST_SCORES
from evalapp.report.outline import describe
from evalapp.services.console.listener_list import listed
from evalapp.services.console.snapshots import (
    ARCHIVE,
    FILES,
    PLOTS,
    TABLES,
    drop_untrue,
    snapshots_folder,
    stamp_of,
)
from evalapp.services.results import Stored, read_stored, results_of
from evalapp.store import listeners
from evalapp.store.engine import Store

_UNMEASURED = "There is no θst or MCD. They need the source and target speakers' own recordings."


def warm_up() -> None:
    """Load what a snapshot needs, which takes longer than making one."""
    import_module("evalapp.services.export")
    gc.freeze()  # or reading the answers would set off searches of all those modules for garbage


def make(data: Path, name: str, kind: str) -> None:
    with closing(Store(data)) as store:
        root = snapshots_folder(store, name)
        root.mkdir(parents=True, exist_ok=True)
        # If another server's worker has the lock, its snapshot will serve here too.
        with suppress(Timeout), FileLock(root / f"{kind}.lock", timeout=0):
            try:
                _renew(store, name, kind)
            finally:
                try:
                    drop_untrue(store, name, kind)
                except NoSuchError:
                    shutil.rmtree(root, ignore_errors=True)


def _renew(store: Store, name: str, kind: str) -> None:
    with store.read() as connection:
        stamp, time = stamp_of(connection, name, kind), datetime.now(UTC)
        stored = read_stored(connection, name, simulated=kind == listeners.SIMULATED)
    folder = snapshots_folder(store, name) / kind / str(stamp)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        for stage, content in _stages(folder, stored, time):
            if drop_untrue(store, name, kind).basis != stamp.basis:
                return
            with atomic_write(folder / f"{stage}.json") as file:
                file.write(json.dumps(content).encode())
    except OSError:
        # After an exclusion or a withdrawal, the folder is deleted while it is being written.
        if drop_untrue(store, name, kind).basis == stamp.basis:
            raise
    for other in folder.parent.glob("*"):
        if other != folder:
            shutil.rmtree(other, ignore_errors=True)


def _stages(folder: Path, stored: Stored, time: datetime) -> Iterator[tuple[str, object]]:
    """Each stage and what it holds, once its files are in `folder`."""
    results = results_of(stored)
    findings = results.findings
    document = describe(_without_commands(findings))
    beside = (p.tables[0] for p in document.objective if p.title.startswith(AGAINST_SCORES))
    roll = findings.listeners.to_dict("records")
    tables = {
        "time": time.isoformat(timespec="milliseconds"),
        "answers": sum(row["answers"] for row in roll),
        "document": plain(document),
        "beside": plain(next(beside, None)),
        "listeners": [listed(row, stored.responses.people[row["listener"]]) for row in roll],
    }
    yield TABLES, tables

    # Only now, so that the tables do not wait for matplotlib to load.
    from evalapp.report.files import draw_all
    from evalapp.report.screen import image
    from evalapp.services.export import export_results

    drawings = draw_all(document, simulated=findings.simulated)
    plots = {}
    for number, ((test, stem), drawing) in enumerate(drawings.items()):
        for theme in "light", "dark":
            with atomic_write(folder / PLOTS / f"{number}-{theme}.svg") as file:
                file.write(image(drawing.svg, dark=theme == "dark"))
        plots[f"{test}/{stem}"] = number, drawing.width_pt, drawing.height_pt
    yield PLOTS, plots

    written = export_results(results, folder / FILES, drawings)
    _zip(folder / FILES, folder / ARCHIVE)
    yield FILES, [path.relative_to(folder / FILES).as_posix() for path in written]


def _without_commands(findings: Findings) -> Findings:
    """The console has its own controls for what these notes advise."""
    objective = findings.objective
    if objective and objective.unmeasured:
        objective = replace(objective, unmeasured=_UNMEASURED)
    return replace(findings, notes=(), objective=objective)


def _zip(folder: Path, archive: Path) -> None:
    with atomic_write(archive) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as zipped:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            zipped.write(path, path.relative_to(folder))
