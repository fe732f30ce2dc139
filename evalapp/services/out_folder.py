"""A folder of results, in which earlier results are replaced whole, and nobody else's files."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from conversion.errors import listing
from conversion.files import atomic_write, written_together
from evalapp.errors import StudyError

_MANIFEST = ".evalapp-export"


class _Manifest(BaseModel):
    """What the last export to a folder was of, and the digest of each file that it wrote."""

    subject: str
    real: bool = False
    files: dict[str, str] = {}


@dataclass(frozen=True)
class OutFolder:
    path: Path
    subject: str
    """What the results are of, in words."""
    real: bool = False
    """Whether they have real listeners' answers, which only such results may replace."""

    def is_others(self, name: str) -> bool:
        return self._digest_of(name) not in (None, self._earlier().get(name))

    def check(self, names: Iterable[str]) -> None:
        """Refuse at once, not after long work, if these files could not be written."""
        self._refuse(dict.fromkeys(names, ""), self._earlier())

    def write(self, files: Mapping[str, bytes | Path]) -> None:
        """A path stands for that file's bytes, which are then never all in memory."""
        digests = {name: _digest(_read(content)) for name, content in files.items()}
        earlier = self._earlier()
        self._refuse(digests, earlier)
        # The manifest goes first, so that the files of an interrupted write are known as ours.
        manifest = _Manifest(subject=self.subject, real=self.real, files=digests).model_dump_json()
        contents = {_MANIFEST: manifest.encode(), **files}
        with written_together((self.path / name).parent for name in contents):
            for name, content in contents.items():
                if name == _MANIFEST or self._digest_of(name) != digests[name]:
                    with atomic_write(self.path / name) as stream:
                        stream.write(_read(content))
            # Only now, so that a full disk leaves the earlier results whole.
            for name, digest in earlier.items():
                if digest != digests.get(name) and self._digest_of(name) == digest:
                    self._remove(name)

    def _earlier(self) -> dict[str, str]:
        if not (self.path / _MANIFEST).exists():
            return {}
        try:
            earlier = _Manifest.model_validate_json((self.path / _MANIFEST).read_bytes())
        except ValueError as error:
            raise StudyError(
                f"{self.path / _MANIFEST} is damaged. Choose another --out."
            ) from error
        if earlier.subject != self.subject:
            raise StudyError(
                f"{self.path} has the results of {earlier.subject}. Choose another --out."
            )
        if earlier.real and not self.real:
            raise StudyError(
                f"{self.path} has real listeners' results, and these are not. Choose another --out."
            )
        return earlier.files

    def _refuse(self, digests: Mapping[str, str], earlier: Mapping[str, str]) -> None:
        for folder in {(self.path / name).absolute().parent for name in digests}:
            nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
            if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
                raise StudyError(f"{nearest} is not a writable folder. Choose another --out.")
        if taken := [
            name
            for name, digest in digests.items()
            if self._digest_of(name) not in (None, digest, earlier.get(name))
        ]:
            raise StudyError(
                f"{self.path} has {listing(taken, 3)}, edited or from elsewhere. Move what you "
                "want to keep, or choose another --out."
            )

    def _digest_of(self, name: str) -> str | None:
        path = self.path / name
        return _digest(path.read_bytes()) if path.exists() else None

    def _remove(self, name: str) -> None:
        if (self.path / name).resolve().is_relative_to(self.path.resolve()):
            (self.path / name).unlink()
            with suppress(OSError):  # a folder that is not yet empty
                for folder in Path(name).parents[:-1]:
                    (self.path / folder).rmdir()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read(content: bytes | Path) -> bytes:
    return content.read_bytes() if isinstance(content, Path) else content
