"""Audio kept under the SHA-256 of its bytes, so that an answer's stimulus can never change."""

import hashlib
import os
from pathlib import Path

from conversion.files import atomic_write


class AudioFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, digest: str) -> Path:
        return self._folder / digest[:2] / f"{digest}.wav"

    def add(self, wav: bytes) -> str:
        digest = hashlib.sha256(wav).hexdigest()
        if not self.path(digest).exists():
            with atomic_write(self.path(digest)) as file:
                file.write(wav)
                # On disk before the database refers to it.
                file.flush()
                os.fsync(file.fileno())
        return digest
