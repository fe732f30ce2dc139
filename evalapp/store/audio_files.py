"""Audio kept under the SHA-256 of its bytes, so that an answer's stimulus can never change."""

import hashlib
import os
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from conversion.files import atomic_write, naming_faults


class AudioFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._ledger = folder.with_name("audio-ledger")
        self._condemned = self._ledger / "condemned"
        self._gate_queue = threading.Lock()  # waiting for a file lock means polling

    def path(self, digest: str) -> Path:
        return self._folder / digest[:2] / f"{digest}.wav"

    def add(self, wav: bytes) -> str:
        digest = hashlib.sha256(wav).hexdigest()
        if not self.path(digest).exists():
            # Condemned first, so that it is swept away if no study comes to use it.
            with self._gate_queue, naming_faults(self._folder.parent), self.gate():
                self.condemn([digest])
            with atomic_write(self.path(digest)) as file:
                file.write(wav)
                # On disk before the database refers to it.
                file.flush()
                os.fsync(file.fileno())
        return digest

    def gate(self) -> FileLock:
        """Held briefly: to begin storing, to condemn, and to sweep."""
        self._ledger.mkdir(exist_ok=True)
        return FileLock(self._ledger / "gate.lock")

    @contextmanager
    def storing(self) -> Iterator[None]:
        """No file is removed meanwhile, since a build's files have no rows until it ends."""
        with ExitStack() as held:
            with self.gate():
                held.enter_context(FileLock(self._ledger / f"{secrets.token_hex(8)}.storing"))
            yield

    def condemn(self, digests: Iterable[str]) -> None:
        """List files for the next sweep. Hold the gate."""
        with self._condemned.open("a", encoding="ascii") as file:
            file.writelines(f"\n{digest}" for digest in digests)

    def sweep(self, used: Callable[[], set[str]]) -> None:
        """Remove the condemned files that are not `used`, unless something is storing."""
        if not self._condemned.exists():
            return
        with self.gate():
            for claim in list(self._ledger.glob("*.storing")):
                try:
                    with FileLock(claim, timeout=0):
                        pass
                except Timeout:
                    return
                claim.unlink(missing_ok=True)
            if self._condemned.exists():
                for digest in set(self._condemned.read_text("ascii").split()) - used():
                    self.path(digest).unlink(missing_ok=True)
                self._condemned.unlink()
