"""Starting and cancelling the console's builds."""

import subprocess
import threading

from evalapp.errors import NoSuchError, StudyError
from evalapp.services.console.build_keeper import launch
from evalapp.services.console.job_files import JobFiles
from evalapp.services.deletion import sweep_audio
from evalapp.store import drafts
from evalapp.store.engine import Store


def start_build(store: Store, name: str) -> None:
    """Begin to build the saved draft, in place of any build of it that is under way."""
    with store.read() as connection:
        if drafts.text(connection, name) is None:
            raise NoSuchError(f"There is no draft called '{name}' to build.")
    with JobFiles.of(store.folder, name).stopped():
        pass
    # Its own group, so that it outlives Ctrl+C. Not its own session: Linux shares the processors
    # equally among sessions, whatever their priority.
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    keeper = launch("build_keeper", store.folder, name, process_group=0, **pipes)
    assert keeper.stdout
    with keeper.stdout:
        queued = keeper.stdout.readline()
    if not queued and keeper.wait():
        raise StudyError("The build could not start. Check that the server's disk has room.")
    threading.Thread(target=keeper.wait, daemon=True).start()


def cancel_build(store: Store, name: str) -> None:
    """If no draft has this name any more, its last build is forgotten too."""
    files = JobFiles.of(store.folder, name)
    with files.stopped(), store.read() as connection:
        if drafts.text(connection, name) is None:
            files.remove()
    sweep_audio(store)
