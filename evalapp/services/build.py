"""From a study file to a stored study that is open for listeners."""

import hashlib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from conversion.audio import AudioInfo, file_digest, inspect_audio
from conversion.errors import listing
from conversion.parallel import Progress, parallel_map
from evalapp.errors import StudyError
from evalapp.protocols.base import Protocol
from evalapp.services.sources import Sources, find_sources
from evalapp.services.steps import expected_minutes
from evalapp.services.studies import BuiltStudy, load_build, load_study
from evalapp.services.study_file import read_study_file
from evalapp.store import builds, listeners
from evalapp.store.engine import Store
from evalapp.study.material import Clip, Material
from evalapp.study.schema import Script, Study
from evalapp.study.texts import Texts

if TYPE_CHECKING:
    from evalapp.services.samples import Samples

MOST_CLIP_SECONDS = 120


class BuildReport(NamedTuple):
    name: str
    lines: list[str]


def build_study(path: Path, data: Path, *, progress: Progress | None = None) -> BuildReport:
    study, text = read_study_file(path)
    sources = find_sources(study, path.parent)
    inputs_digest = _inputs_digest(text, sources)
    store = Store(data)
    try:
        with store.read() as connection:
            found = builds.current(connection, study.name)
            earlier = load_build(connection, found.id) if found else None
            answered = bool(found and listeners.has_real_answers(connection, found.id))
        if earlier and earlier.inputs_digest == inputs_digest and _audio_is_whole(earlier, store):
            return _report(earlier, "is up to date")
        audio = inspect_audio(sources.files(), progress=progress)
        script = _resolve(study, sources, audio)
        if earlier and answered:
            _refuse_changes(earlier, _changed_keys(earlier.script, script))
        from evalapp.services.samples import make_samples  # slow to import, and not always needed

        samples = make_samples(study, sources, audio, store, progress)
        return _report(_save(store, script, samples, text, inputs_digest), "is built")
    finally:
        store.close()


def _inputs_digest(text: str, sources: Sources) -> str:
    contents = parallel_map(file_digest, sources.files())
    parts = version("evalapp"), text, list(sources.originals), sources.train, contents
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _audio_is_whole(study: BuiltStudy, store: Store) -> bool:
    return all(store.audio.path(clip.digest).exists() for clip in study.material.clips.values())


def _resolve(study: Study, sources: Sources, audio: Mapping[Path, AudioInfo]) -> Script:
    """The script with its defaults filled in. Conversion keeps lengths, so this can come first."""
    played = dict.fromkeys(sources.originals.values())
    if long := [path for path in played if audio[path].seconds > MOST_CLIP_SECONDS]:
        raise StudyError(f"A clip may last {MOST_CLIP_SECONDS} s at most. Cut {listing(long)}.")
    draft = Material({s: Clip("", audio[path].seconds) for s, path in sources.originals.items()})
    texts = Texts(study.texts)
    return study.script([cast(Protocol, test).resolve(draft, texts) for test in study.tests])


def _changed_keys(before: Script, after: Script) -> list[str]:
    old, new = before.pinned(), after.pinned()
    return [f"'{key}'" for key in old | new if old.get(key) != new.get(key)]


def _changed_audio(before: Material, after: Material) -> list[str]:
    changed = {
        s.system for s in {*before.clips, *after.clips} if before.clips.get(s) != after.clips.get(s)
    }
    return [f"the audio of '{system}'" for system in sorted(changed)]


def _refuse_changes(study: BuiltStudy, changes: list[str]) -> None:
    if changes:
        name = study.script.name
        raise StudyError(
            f"'{name}' has answers from real listeners, and this build would change "
            f"{listing(changes)}. Undo the change, or give the study a new name, such as "
            f"'{name}-2'; the old study and its answers stay as they are."
        )


def _save(store: Store, script: Script, samples: "Samples", text: str, digest: str) -> BuiltStudy:
    columns = {
        "study_file": text,
        "script": script.model_dump(mode="json"),
        "inputs_digest": digest,
        "rate": samples.rate,
        "loudness_lufs": samples.loudness_lufs,
    }
    # Decided under the write lock, since listeners may have answered during the build.
    with store.write() as connection:
        kept_id = None
        if found := builds.current(connection, script.name):
            earlier = load_build(connection, found.id)
            changes = _changed_keys(earlier.script, script)
            changes += _changed_audio(earlier.material, samples.material)
            if listeners.has_real_answers(connection, found.id):
                _refuse_changes(earlier, changes)
            if not changes:
                kept_id = found.id
                builds.amend(connection, found.id, **columns)
        build_id = kept_id or builds.add(connection, script.name, **columns)
        builds.set_samples(connection, build_id, samples.material, samples.mcd)
        return load_study(connection, script.name)


def _report(study: BuiltStudy, outcome: str) -> BuildReport:
    material = study.material
    return BuildReport(
        study.script.name,
        [
            f"'{study.script.name}' {outcome}: {len(material.systems)} systems × "
            f"{len(material.items)} items at {study.rate} Hz and {study.loudness_lufs:g} LUFS, "
            f"about {expected_minutes(study)} min a listener.",
            *(f"  {name}: {test.outline(material)}." for name, test in study.tests.items()),
        ],
    )
