"""A cache has a folder for each version of the code, which goes once no command claims it."""

import hashlib
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from conversion.files import naming_faults, remove_partial_files

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pyworld", "pysptk", "soundfile", "soxr")
_VERSION_FOLDER = re.compile(r"version-[0-9a-f]{16}")
_ENTRY = "[0-9a-f]" * 32
_UNCLAIMED_SECONDS = 7 * 24 * 3600


@cache
def versions() -> dict[str, str]:
    """Of all that a result depends on."""
    source = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source.update(path.read_bytes())
    return {
        "evalapp's code": source.hexdigest()[:16],
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        **{name: version(name) for name in _LIBRARIES},
    }


@cache
def version_name() -> str:
    return f"version-{hashlib.sha256(repr(versions()).encode()).hexdigest()[:16]}"


@contextmanager
def claimed(folder: Path, also_written: Iterable[Path] = ()) -> Iterator[Path]:
    """Keep this version's entries in the cache at `folder`, and clear out what nobody claims.

    Yields the claim: a locked file, so it ends with its process. `also_written` are folders in
    which only claimants write, so that a killed one's partial files can go too.
    """
    claims = folder / "claims"
    claim = claims / f"{version_name()}.{secrets.token_hex(8)}.claim"
    with ExitStack() as held:
        with naming_faults(folder):
            claims.mkdir(parents=True, exist_ok=True)
            with FileLock(claims / "gate.lock"):
                in_use = _versions_in_use(claims)
                held.callback(_discard, claim)
                held.enter_context(FileLock(claim))
                _remove_versions(folder, keep={version_name(), *in_use})
                if not in_use:
                    for written in (folder / version_name(), *also_written):
                        remove_partial_files(written)
        yield claim


def _versions_in_use(claims: Path) -> set[str]:
    in_use = set()
    for claim in list(claims.glob("*.claim")):
        try:
            with FileLock(claim, timeout=0):
                pass
        except (Timeout, PermissionError):  # another user's may be held
            in_use.add(claim.name.partition(".")[0])
        else:
            _discard(claim)
    return in_use


def _discard(claim: Path) -> None:
    """With any files that its holder kept beside it."""
    for path in list(claim.parent.glob(f"{claim.stem}.*")):
        with suppress(OSError):
            path.unlink()


def _remove_versions(folder: Path, keep: set[str]) -> None:
    for path in list(folder.iterdir()):
        if _VERSION_FOLDER.fullmatch(path.name) and path.name not in keep:
            shutil.rmtree(path, ignore_errors=True)
    if (folder / "f0range").is_dir():
        with suppress(OSError):
            _remove_unversioned(folder)


def _remove_unversioned(folder: Path) -> None:
    """Code that keeps entries at the top of the cache makes no claims, so disuse must tell."""
    entries = [*folder.glob(f"*/{_ENTRY}.npz"), *folder.glob(f"audio/{_ENTRY}.wav")]
    used = max((max(s.st_atime, s.st_mtime) for s in map(Path.stat, entries)), default=0)
    if time.time() - used > _UNCLAIMED_SECONDS:
        for entry in entries:
            entry.unlink()
        for kind in {entry.parent for entry in entries}:
            with suppress(OSError):  # it has other files
                kind.rmdir()
