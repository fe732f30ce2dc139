"""The process that builds a draft, and writes down how it goes."""

import faulthandler
import os
import sys
import threading
import time
import traceback
import warnings
from contextlib import closing
from pathlib import Path

from conversion.errors import ConversionError, ConversionWarning
from evalapp.errors import StudyError
from evalapp.services.build import build_draft
from evalapp.services.console.job_files import CANCELLED, DONE, FAILED, JobFiles
from evalapp.store import drafts
from evalapp.store.engine import Store

MOST_NOTES = 50
_REPORT_SECONDS = 0.25


class _Diary:
    """Takes progress and warnings from any thread."""

    def __init__(self, files: JobFiles, data: Path) -> None:
        self._files, self._data = files, data
        self._lock = threading.Lock()
        self._notes: list[str] = []
        self._label, self._due = "", 0.0

    def progress(self, label: str, done: int, total: int) -> None:
        with self._lock:
            if label != self._label or done == total or time.monotonic() > self._due:
                self._label, self._due = label, time.monotonic() + _REPORT_SECONDS
                self._files.amend(label=self.without_paths(label), done=done, total=total)

    def note(self, message: Warning | str, category: type[Warning], *_: object) -> None:
        text = self.without_paths(str(message))
        with self._lock:
            if not issubclass(category, ConversionWarning):
                print(f"{category.__name__}: {message}", file=sys.stderr)
            elif text not in self._notes and len(self._notes) <= MOST_NOTES:
                more = len(self._notes) == MOST_NOTES
                self._notes.append("Further notes are left out." if more else text)
                self._files.amend(notes=self._notes)

    def without_paths(self, text: str) -> str:
        for folder in self._data / "uploads", self._data:
            for spelling in folder.resolve(), folder:
                text = text.replace(f"{spelling}{os.sep}", "")
                text = text.replace(str(spelling), "the data folder")
        return text


def work(data: Path, name: str) -> None:
    files = JobFiles.of(data, name)
    files.amend(pid=os.getpid(), label="Reading the recordings")
    diary = _Diary(files, data)
    warnings.simplefilter("always", ConversionWarning)
    warnings.showwarning = diary.note  # type: ignore[assignment]
    try:
        with closing(Store(data)) as store:
            with store.read() as connection:
                text = drafts.text(connection, name)
            if text is None:
                files.end(CANCELLED)
                return
            files.remember(text)
            build_draft(store, name, text, progress=diary.progress)
        files.end(DONE)
    except Exception as error:
        files.end(FAILED, diary.without_paths(_explain(error)))


def _explain(error: Exception) -> str:
    if isinstance(error, StudyError | ConversionError):
        return str(error)
    traceback.print_exception(error)
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Use fewer training sentences, and build again."
    if isinstance(error, OSError) and error.strerror:
        place = f" {Path(str(error.filename)).name}" if error.filename else " a file"
        return f"The server could not use{place}: {error.strerror}."
    return f"The build met a fault in evalapp ({type(error).__name__}). The server's log has more."


def _end_with_keeper() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    faulthandler.enable()
    threading.Thread(target=_end_with_keeper, daemon=True).start()
    work(Path(sys.argv[1]), sys.argv[2])
