"""The small process that holds a build's lock, waits its turn, and watches the one that works.

It runs no native code, so it can always stop the work, and outlives a crash to tell of it.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from evalapp.services.console.job_files import (
    CANCELLED,
    FAILED,
    POLL_SECONDS,
    QUEUED,
    RUNNING,
    Job,
    JobFiles,
)
from evalapp.services.console.workers import yield_to_listeners

MOST_AT_ONCE = 2
_LOCK_SECONDS = 0.5  # a page that looks at the job holds its lock for an instant


def launch(module: str, data: Path, name: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run one of these modules on this process's own import path."""
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", str(data), name]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(command, env=environment, **options)


def turns(data: Path) -> list[FileLock]:
    """A running build holds one of these."""
    return [FileLock(data / "jobs" / f"turn-{n}.lock", timeout=0) for n in range(MOST_AT_ONCE)]


def keep(data: Path, name: str) -> None:
    files = JobFiles.of(data, name)
    # Without the lock, another request has just started this build.
    with suppress(Timeout), files.lock(_LOCK_SECONDS):
        job = Job(QUEUED, time.time())
        files.stop_request.unlink(missing_ok=True)
        files.write(job)
        print(flush=True)  # `start_build` waits for this
        yield_to_listeners()
        while not files.stop_request.exists():
            for turn in turns(data) if _is_next(files, job) else ():
                with suppress(Timeout), turn:
                    _watch(files, data, name)
                    return
            time.sleep(POLL_SECONDS)
        files.end(CANCELLED)


def _is_next(files: JobFiles, own: Job) -> bool:
    jobs = (other.read() for other in files.others())
    return not any(job and job.stage == QUEUED and job.asked_at_s < own.asked_at_s for job in jobs)


def _watch(files: JobFiles, data: Path, name: str) -> None:
    files.amend(stage=RUNNING)
    with launch("build_worker", data, name, stdin=subprocess.PIPE, stdout=sys.stderr) as worker:
        while worker.poll() is None:
            if files.stop_request.exists():
                worker.kill()  # its id stays ours until we have waited for it
                worker.wait()
                files.end(CANCELLED)
                return
            time.sleep(POLL_SECONDS)
    files.end(FAILED, _cause_of_death(worker.returncode))


def _cause_of_death(code: int) -> str:
    how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    if -code in {signal.SIGTERM, getattr(signal, "SIGKILL", None)}:
        cause = f"was ended from outside ({how}), perhaps for lack of memory"
    else:
        cause = (
            f"crashed ({how}). If it does so at the same step again, suspect a damaged recording"
        )
    return f"The build's process {cause}. Finished work is kept, so build again."


if __name__ == "__main__":
    keep(Path(sys.argv[1]), sys.argv[2])
