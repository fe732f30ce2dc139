"""Training from two folders, and converting files into a folder."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from conversion.analysis import check_files, features_of
from conversion.arrays import serial_blas
from conversion.audio import write_wav
from conversion.cache import Cache
from conversion.corpus import find_sentences, natural_order, shared_sentences
from conversion.errors import ConversionError, ConversionWarning, listing
from conversion.files import atomic_write
from conversion.parallel import Progress, parallel_map
from conversion.settings import SystemSettings
from conversion.system import System
from conversion.training import Trainer, check_alignable, parameterisation
from conversion.validation import explain


def train(
    source: str | Path,
    target: str | Path,
    settings: SystemSettings | Mapping[str, object] | None = None,
    *,
    sentences: int | None = None,
    cache: str | Path | None = None,
    progress: Progress | None = None,
) -> System:
    """A system from the first `sentences` that two speakers' folders share, or from all.

    With a `cache` folder, analyses and fitted parts are kept there and used again.
    """
    try:
        chosen = SystemSettings.model_validate(settings or {})
    except ValidationError as error:
        raise ConversionError(explain(error)) from error
    paths = _training_files(Path(source), Path(target), sentences)
    recordings = check_files((path for pair in paths for path in pair), progress)
    check_alignable(recordings.values())
    form = parameterisation(chosen, min(recording.rate for recording in recordings.values()))
    pairs = [(recordings[first], recordings[second]) for first, second in paths]
    with serial_blas():
        trainer = Trainer(pairs, form, Cache(cache), progress)
        trainer.warn_of_mismatches()
        return trainer.system(chosen)


def convert(
    system: System,
    files: Iterable[str | Path],
    out: str | Path,
    *,
    overwrite: bool = False,
    cache: str | Path | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Convert each file to `out/<stem>.wav`, and return those paths.

    Files already there are refused unless `overwrite` is set, and an input is never replaced.
    """
    outputs = _output_files([Path(file) for file in files], Path(out), overwrite)
    recordings = check_files(outputs, progress)

    def convert_file(path: Path) -> Path:
        source = features_of(recordings[path], system.form, system.source_f0_range, Cache(cache))
        write_wav(outputs[path], system.render(source))
        return outputs[path]

    with serial_blas():
        return parallel_map(convert_file, outputs, label="Converting", progress=progress)


def sinewaves(
    files: Iterable[str | Path],
    out: str | Path,
    *,
    overwrite: bool = False,
    cache: str | Path | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write each file's pure-prosody signal to `out/<stem>.wav`, as `convert` writes its files.

    The files of one folder are taken to be one speaker's, and share an F0 range.
    """
    from conversion.sinewave import sinewave_files  # its imports would slow `train` and `convert`

    outputs = _output_files([Path(file) for file in files], Path(out), overwrite)
    check_files(outputs, progress)
    made: dict[Path, Path] = {}
    with TemporaryDirectory() as scratch:
        for folder in dict.fromkeys(path.parent for path in outputs):
            own = [path for path in outputs if path.parent == folder]
            signals = sinewave_files(own, cache=Path(cache or scratch), progress=progress)
            made |= zip(own, signals, strict=True)
        for path, output in outputs.items():
            with atomic_write(output) as file:
                file.write(made[path].read_bytes())
    return list(outputs.values())


def _training_files(source: Path, target: Path, count: int | None) -> list[tuple[Path, Path]]:
    sources, targets = (
        find_sentences(folder, tags=[source.name, target.name]) for folder in (source, target)
    )
    shared = shared_sentences(sources, targets)
    if not shared:
        raise ConversionError(
            f"{source} ({listing(list(sources), 3)}) and {target} ({listing(list(targets), 3)}) "
            "share no sentence. Give the same sentence the same file name in both."
        )
    if count is not None and not 1 <= count <= len(shared):
        raise ConversionError(
            f"Cannot train on {count} sentences: {source} and {target} share {len(shared)}. "
            f"Ask for 1 to {len(shared)}."
        )
    chosen = shared[:count]
    for folder, own, other in ((source, sources, targets), (target, targets, sources)):
        missing = [sentence for sentence in other if sentence not in own]
        if count is not None:  # a gap after the last sentence asked for changes nothing
            missing = [s for s in missing if natural_order(s) < natural_order(chosen[-1])]
        if missing:
            warnings.warn(
                f"{folder} lacks {listing(missing)}, which training does without.",
                ConversionWarning,
                stacklevel=3,
            )
    return [(sources[sentence], targets[sentence]) for sentence in chosen]


def _output_files(files: Sequence[Path], out: Path, overwrite: bool) -> dict[Path, Path]:
    # Some file systems ignore case, so stems that differ only by it would collide there.
    by_stem: dict[str, Path] = {}
    for file in files:
        if (other := by_stem.setdefault(file.stem.casefold(), file)) != file:
            raise ConversionError(
                f"{other} and {file} would both be written as {file.stem}.wav. "
                "Rename one, or convert them into different folders."
            )
    if out.exists() and not out.is_dir():
        raise ConversionError(f"{out} is a file. Choose a folder for the output.")
    outputs = {file: out / f"{file.stem}.wav" for file in files}
    inputs = {file.resolve() for file in files}
    in_place = out.is_dir() and any(f.parent.is_dir() and out.samefile(f.parent) for f in files)
    if in_place or any(output.resolve() in inputs for output in outputs.values()):
        raise ConversionError(f"{out} holds the input files. Choose another output folder.")
    if not overwrite and (taken := [path.name for path in outputs.values() if path.exists()]):
        raise ConversionError(
            f"{out} already holds {listing(taken)}. Choose another folder, or overwrite them "
            "(--overwrite, or overwrite=True)."
        )
    return outputs
