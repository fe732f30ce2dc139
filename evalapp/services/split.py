"""Dividing a corpus's sentences into training and test."""

import warnings
from collections.abc import Mapping
from pathlib import Path

from conversion.corpus import lacking, shared_sentences
from conversion.errors import ConversionWarning, listing
from evalapp.errors import StudyError
from evalapp.study.schema import Corpus

DEFAULT_TRAIN = 20
DEFAULT_TEST = 10


def split_sentences(
    corpus: Corpus,
    speakers: Mapping[str, Mapping[str, Path]],
    in_folders: list[str],
    *,
    trains: bool,
) -> tuple[list[str], list[str]]:
    """The training and the test sentences, which never overlap."""
    shared = shared_sentences(*speakers.values())
    train, test = corpus.train, corpus.test or in_folders or None
    listed = [s for choice in (train, test) if isinstance(choice, list) for s in choice]
    if gaps := lacking(speakers, listed):
        raise StudyError(f"{gaps} Add the files, or list those sentences under 'skip'.")
    if isinstance(train, list) and isinstance(test, list):
        if both := [sentence for sentence in train if sentence in test]:
            raise StudyError(f"{listing(both)} cannot be in both 'train' and 'test'.")
    elif gaps := lacking(speakers):
        message = f"{gaps} Only the {len(shared)} that all speakers have are counted."
        warnings.warn(message, ConversionWarning, stacklevel=2)
    free = [sentence for sentence in shared if sentence not in listed]
    if test is None:
        test = default_split(len(free), train if isinstance(train, int) else None)[1]
    wanted = [choice for choice in (train, test) if isinstance(choice, int)]
    if sum(wanted) + (trains and train is None) > len(free):
        raise StudyError(
            f"The speakers share {len(shared)} sentences, too few for separate training and test "
            "sentences. Set 'train' and 'test' to fewer; the folder systems' sentences are all "
            "tested by default, and files of one sentence need one name."
        )
    if isinstance(test, int):
        free, test = free[:-test], free[-test:]
    if not isinstance(train, list):
        train = free[: train or DEFAULT_TRAIN]
    return (train if trains else []), test


def default_split(shared: int, train: int | None = None) -> tuple[int, int]:
    """How many training and test sentences to take from `shared`, where the study is silent."""
    test = max(1, min(DEFAULT_TEST, shared // 3 if train is None else shared - train))
    return min(DEFAULT_TRAIN, shared - test), test
