"""Samples' pictures, which a worker draws once. Imports nothing numerical."""

import threading
from concurrent.futures import Future
from pathlib import Path

from evalapp.errors import StudyError
from evalapp.services.console.sample_browser import console_cache, sample_file
from evalapp.services.console.workers import Workers
from evalapp.store.engine import Store

LEVELS_DBFS = (-100, -20)
MOST_QUEUED = 4
"""So that the pictures of a page that was left delay no other work for long."""

_lock = threading.Lock()
_jobs: dict[Path, Future[None]] = {}


def picture_file(store: Store, name: str, digest: str, suffix: str) -> Path:
    """The spectrogram is `.png`. The F0 contour is `.json`, and is written last."""
    return console_cache(store, name) / f"{digest}{suffix}"


def drawn_contour(store: Store, workers: Workers, name: str, digest: str) -> Path | None:
    """None while the pictures are being drawn: ask again. It never waits for them."""
    audio = sample_file(store, name, digest)
    spectrogram, contour = (picture_file(store, name, digest, end) for end in (".png", ".json"))
    with _lock:
        if contour.exists() and spectrogram.exists():
            _jobs.pop(contour, None)
            return contour
        if contour in _jobs and _jobs[contour].done() and (error := _jobs.pop(contour).exception()):
            raise StudyError("This sample could not be drawn. Reload to try again.") from error
        if contour not in _jobs and sum(not job.done() for job in _jobs.values()) < MOST_QUEUED:
            job = "evalapp.services.console.drawing:draw_sample"
            _jobs[contour] = workers.submit(job, audio, spectrogram, contour)
    return None
