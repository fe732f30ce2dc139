"""Deleting a study, and all that is kept for it alone."""

import shutil

from evalapp.services.console.cards import study_card
from evalapp.services.console.job_files import JobFiles
from evalapp.store import builds, erasure, tallies
from evalapp.store.engine import Store


def real_answer_count(store: Store, name: str) -> int:
    with store.read() as connection:
        return tallies.answers(connection, name)


def delete_study(store: Store, name: str) -> None:
    study_card(store, name)  # only a name that exists may become a path
    job = JobFiles.of(store.folder, name)
    with job.stopped():
        with store.audio.gate(), store.write() as connection:
            store.audio.condemn(builds.audio_digests(connection, name))
            erasure.erase_study(connection, name)
        job.remove()
    store.purge_log()
    shutil.rmtree(store.folder / "cache" / "console" / name, ignore_errors=True)
    sweep_audio(store)


def sweep_audio(store: Store) -> None:
    """Remove deleted studies' audio, unless a study uses it. While any build runs, it all stays."""

    def used() -> set[str]:
        with store.read() as connection:
            return builds.audio_digests(connection)

    store.audio.sweep(used)
