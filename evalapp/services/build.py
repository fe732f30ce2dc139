"""From a study file to a stored study."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from conversion.audio import file_digest, inspect_audio
from conversion.cache_versions import claimed
from conversion.errors import counted, listing
from conversion.files import naming_faults
from conversion.parallel import Progress, parallel_map
from conversion.scheduler import on_cluster
from evalapp.errors import StudyError
from evalapp.services.deletion import sweep_audio
from evalapp.services.disk import explaining_full_disk
from evalapp.services.draft import corpus_rate, first_draft, resolve, second_draft, wanted_samples
from evalapp.services.itinerary import expected_minutes
from evalapp.services.measuring import measure_study, measured_files
from evalapp.services.sources import Base, Sources, find_sources
from evalapp.services.studies import BuiltStudy, load_build
from evalapp.services.study_file import parse_study, read_study_file
from evalapp.store import builds, steps
from evalapp.store.engine import Store
from evalapp.study.material import GENERATED, Material, Sample
from evalapp.study.schema import Script, Study


class BuildReport(NamedTuple):
    name: str
    lines: list[str]


def build_study(
    path: Path, data: Path, *, scheduler: str | None = None, progress: Progress | None = None
) -> BuildReport:
    study, text = read_study_file(path)
    return _build(study, text, Base(path.parent), data, progress, opens=True, scheduler=scheduler)


def build_draft(store: Store, name: str, text: str, *, progress: Progress | None) -> BuildReport:
    """From uploaded audio alone. A new study waits for its experimenter to open it."""
    study = parse_study(text, "the design")
    if study.name != name:
        raise StudyError(f"The design's name is '{study.name}'. Change it to '{name}'.")
    base = Base(store.uploads, confined=True)
    return _build(study, text, base, store.folder, progress, opens=False)


def _build(
    study: Study,
    text: str,
    base: Base,
    data: Path,
    progress: Progress | None,
    *,
    opens: bool,
    scheduler: str | None = None,
) -> BuildReport:
    sources = find_sources(study, base)
    draft = first_draft(study, sources)
    script = resolve(study, draft)
    wanted = wanted_samples(script, sources, draft)
    played = {sample: sources.file_of(sample) for sample in wanted if sample.origin != GENERATED}
    files = [*played.values(), *sources.training_files(), *sources.test_files()]
    digest = _inputs_digest(text, sources, wanted, files)
    inputs = [*files, *measured_files(study, sources)] if scheduler else []
    with (
        _storing(data) as store,
        claimed(store.folder / "cache", [store.folder / "audio"]) as claim,
        on_cluster(scheduler, inputs, claim),
    ):
        with store.read() as connection:
            found = builds.current(connection, study.name)
            earlier = load_build(connection, found.id) if found else None
            answered = bool(found and steps.has_real_answers(connection, found.id))
        if earlier and earlier.inputs_digest == digest and _audio_is_whole(earlier, store):
            if opens:
                _open_if_ready(store, earlier)
            measured = measure_study(store, earlier, study, sources, progress)
            return _report(earlier, "has new measures" if measured else "is up to date")
        audio = inspect_audio(files, progress=progress)
        draft = second_draft(study, sources, draft, played, audio, script)
        script = resolve(study, draft)
        if earlier and answered:
            _refuse_changes(earlier, _changed_keys(earlier.script, script))
        from evalapp.services.samples import make_samples  # slow to import, and not always needed

        wanted = wanted_samples(script, sources, draft)
        rate = corpus_rate(sources, audio)
        samples = make_samples(study, sources, wanted, draft, rate, store, progress)
        heard = {sample.item.sentence for sample in wanted}
        prompts = {
            sentence: words for sentence, words in draft.prompts.items() if sentence in heard
        }
        material = replace(draft, clips=samples.clips, prompts=prompts)
        columns = {
            "study_file": text,
            "inputs_digest": digest,
            "loudness_lufs": samples.loudness_lufs,
        }
        built = _save(store, script, material, samples.feature_mcd, columns, opens, progress)
        measure_study(store, built, study, sources, progress)
        return _report(built, "is built")


@contextmanager
def _storing(data: Path) -> Iterator[Store]:
    with explaining_full_disk(data), closing(Store(data)) as store:
        try:
            with naming_faults(store.folder), store.audio.gate():
                store.audio.condemn([])  # so that the sweep also clears killed builds' claims
            with store.audio.storing():
                yield store
        finally:
            sweep_audio(store)  # of unfinished builds, and of studies deleted meanwhile


def _open_if_ready(store: Store, study: BuiltStudy) -> None:
    with store.write() as connection:
        found = builds.current(connection, study.script.name)
        if found and found.state == builds.READY:
            builds.amend(connection, found.id, state=study.script.recruiting.state or "open")


def _inputs_digest(text: str, sources: Sources, wanted: list[Sample], files: list[Path]) -> str:
    unique = list(dict.fromkeys(files))
    contents = dict(zip(unique, parallel_map(file_digest, unique), strict=True))
    parts = version("evalapp"), text, wanted, sources.prompts, [contents[path] for path in files]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _audio_is_whole(study: BuiltStudy, store: Store) -> bool:
    return all(store.audio.path(clip.digest).exists() for clip in study.material.clips.values())


def _changed_keys(before: Script, after: Script) -> list[str]:
    old, new = before.pinned(), after.pinned()
    return [f"'{key}'" for key in new if old[key] != new[key]]


def _changed_material(before: Material, after: Material, script: Script) -> list[str]:
    samples = {*before.clips, *after.clips}
    changed = {s.name for s in samples if before.clips.get(s) != after.clips.get(s)}
    changes = [f"the audio of '{name}'" for name in sorted(changed)]
    # Only a sinewave test shows these, or plans by them.
    shown = any(test.sinewave_speakers() for test in script.tests)
    if shown and (before.speakers, before.prompts) != (after.speakers, after.prompts):
        changes.append("the speakers or the prompts")
    return changes


def _refuse_changes(study: BuiltStudy, changes: list[str]) -> None:
    if changes:
        name = study.script.name
        raise StudyError(
            f"'{name}' has answers from real listeners, and this build would change "
            f"{listing(changes)}. Undo the change, or give the study a new name, such as "
            f"'{name}-2'; the old study and its answers stay as they are."
        )


def _save(
    store: Store,
    script: Script,
    material: Material,
    feature_mcd: dict[Sample, float],
    columns: dict[str, object],
    opens: bool,
    progress: Progress | None,
) -> BuiltStudy:
    columns = (
        columns | builds.material_columns(material) | {"script": script.model_dump(mode="json")}
    )
    state: str = (script.recruiting.state or "open") if opens else builds.READY
    # Decided under the write lock, since listeners may have answered during the build.
    with store.write() as connection:
        build_id = None
        if found := builds.current(connection, script.name):
            earlier = load_build(connection, found.id)
            changes = _changed_keys(earlier.script, script)
            changes += _changed_material(earlier.material, material, script)
            if steps.has_real_answers(connection, found.id):
                _refuse_changes(earlier, changes)
            # The file overrules `evalapp state` only when its own word changes.
            if found.state != builds.READY:
                word = script.recruiting.state
                state = word if word and word != earlier.script.recruiting.state else found.state
            if not changes:
                build_id = found.id
                builds.amend(connection, build_id, state=state, **columns)
        build_id = build_id or builds.add(connection, script.name, state=state, **columns)
        if progress:
            progress("Saving", 0, 1)
        builds.set_samples(connection, build_id, material, feature_mcd)
        return load_build(connection, build_id)


def _report(study: BuiltStudy, outcome: str) -> BuildReport:
    material = study.material
    size = f"{counted(len(material.systems), 'system')} × {counted(len(material.items), 'item')}"
    return BuildReport(
        study.script.name,
        [
            f"'{study.script.name}' {outcome}: {size if material.systems else 'audio'} at "
            f"{material.rate} Hz and {study.loudness_lufs:g} LUFS, "
            f"about {expected_minutes(study)} min a listener.",
            *(f"  {name}: {test.outline(material)}." for name, test in study.tests.items()),
        ],
    )
