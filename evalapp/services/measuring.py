"""The objective measures of a built study. It stays open for listeners meanwhile."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from conversion.audio import file_digest, inspect_audio, read_audio
from conversion.errors import ConversionError, ConversionWarning
from conversion.parallel import Progress, parallel_map
from evalapp.services.sources import Sources, needs_training
from evalapp.services.split import DEFAULT_TRAIN
from evalapp.services.studies import BuiltStudy
from evalapp.store import builds
from evalapp.store.engine import Store
from evalapp.study.material import Sample
from evalapp.study.schema import Corpus, Study


def measure_study(
    store: Store, built: BuiltStudy, study: Study, sources: Sources, progress: Progress | None
) -> bool:
    """Whether there was anything new to measure."""
    if not (study.corpus and sources.pairs and sources.originals):
        return False
    training = _model_files(study.corpus, sources)
    contents = {name: parallel_map(_content, paths) for name, paths in training.items()}
    digest = hashlib.sha256(repr((built.inputs_digest, contents)).encode()).hexdigest()
    with store.read() as connection:
        if builds.load(connection, built.build_id).measures_digest == digest:
            return False
    if not sources.train:  # so nothing has checked these files
        training = {name: list(filter(_is_usable, paths)) for name, paths in training.items()}
    # The stored audio is measured, so a study with answers never has to be converted again.
    files = {
        sample: store.audio.path(built.material.clips[sample].digest)
        if needs_training(study.systems[sample.name])
        else original
        for sample, original in sources.originals.items()
    }
    measures, band_hz = _measure(files, training, sources, built.material.rate, store, progress)
    counts = {name: len(paths) for name, paths in training.items() if paths}
    columns = {"measures_digest": digest, "model_sentences": counts, "mcd_band_hz": band_hz}
    with store.write() as connection:
        # Another build may have changed the samples meanwhile, and measures them itself.
        if builds.load(connection, built.build_id).inputs_digest == built.inputs_digest:
            builds.set_measures(connection, built.build_id, built.material, measures)
            builds.amend(connection, built.build_id, **columns)
    return True


def measured_files(study: Study, sources: Sources) -> list[Path]:
    """The recordings that measuring may read, besides the test sentences."""
    if not (study.corpus and sources.pairs):
        return []
    training = _model_files(study.corpus, sources).values()
    return [*sources.originals.values(), *(path for own in training for path in own)]


def _measure(
    files: Mapping[Sample, Path],
    training: Mapping[str, Sequence[Path]],
    sources: Sources,
    served_rate: int,
    store: Store,
    progress: Progress | None,
) -> tuple[dict[Sample, dict[str, object]], int]:
    """With the highest frequency that MCD covers, in Hz."""
    from conversion.measures.samples import measure_pair  # a study of folders needs no vocoder
    from conversion.measures.waveform import FORM, common_band

    originals = inspect_audio([*sources.originals.values(), *sources.test_files()])
    rates = sorted({served_rate, *(info.rate for info in originals.values())})
    measures: dict[Sample, dict[str, object]] = {}
    for pair in sources.pairs:
        source, target = pair.split(":")
        own = [sample for sample in files if sample.item.pair == pair]
        found = measure_pair(
            source,
            target,
            [(files[sample], sources.speakers[target][sample.item.sentence]) for sample in own],
            training,
            rates=rates,
            cache=store.folder / "cache",
            progress=progress,
        )
        measures |= {sample: each._asdict() for sample, each in zip(own, found, strict=True)}
    return measures, round(common_band(rates) * FORM.rate / 2)


def _model_files(corpus: Corpus, sources: Sources) -> dict[str, list[Path]]:
    """The training sentences or, where no system trains, each speaker's first untested ones."""
    listed = corpus.train if isinstance(corpus.train, list) else sources.train
    count = corpus.train if isinstance(corpus.train, int) else DEFAULT_TRAIN
    tested, files = set(sources.test), {}
    for name in sources.paired_speakers:
        untested = [sentence for sentence in sources.speakers[name] if sentence not in tested]
        files[name] = sources.recordings(name, listed or untested[:count])
    return files


def _content(path: Path) -> str | None:
    with suppress(OSError):
        return file_digest(path)
    return None


def _is_usable(path: Path) -> bool:
    try:
        read_audio(path)
    except ConversionError as error:
        message = f"{error}. The speaker's identification model does without it."
        warnings.warn(message, ConversionWarning, stacklevel=2)
        return False
    return True
