"""Syllables from phone labels in ARPAbet, with Festival's and TIMIT's additions."""

from collections.abc import Sequence
from itertools import pairwise

from conversion.labels import Phone, is_pause

_BY_SONORITY = (
    "p t k b d g q ch jh pcl tcl kcl bcl dcl gcl epi",
    "f th s sh v dh z zh hh hv",
    "m n nx dx",
    "l r",
    "w y",
    "ng",  # out of its place, since it begins no syllable
    "aa ae ah ao aw ax ax-h axr ay eh el em en eng er ey ih ix iy ow oy uh uw ux",
)
_SONORITY = {name: rank for rank, names in enumerate(_BY_SONORITY) for name in names.split()}
_VOWEL = len(_BY_SONORITY) - 1
# Other phone sets share most of ARPAbet's consonants, and few of its vowels.
_KNOWN_SHARE = 0.9
_ROUNDING_S = 0.005


def is_vowel(phone: Phone) -> bool:
    return _sonority(phone) == _VOWEL


def syllable_times_s(phones: Sequence[Phone]) -> list[tuple[float, float]]:
    """The start and end of a syllable for each vowel, or none if the phone set is unknown."""
    phrases = _phrases(phones)
    known = [_name(phone) in _SONORITY for phrase in phrases for phone in phrase]
    if sum(known) < _KNOWN_SHARE * len(known):
        return []
    return [times for phrase in phrases for times in pairwise(_boundaries_s(phrase))]


def _phrases(phones: Sequence[Phone]) -> list[list[Phone]]:
    """The runs of phones between pauses, which may be labelled or left as gaps."""
    phrases: list[list[Phone]] = []
    for phone in phones:
        if not is_pause(phone.name):
            if not phrases or phone.start_s > phrases[-1][-1].end_s + _ROUNDING_S:
                phrases.append([])
            phrases[-1].append(phone)
    return phrases


def _boundaries_s(phrase: Sequence[Phone]) -> list[float]:
    """Between two vowels, a syllable begins at the last of the least sonorous consonants."""
    vowels = [n for n, phone in enumerate(phrase) if is_vowel(phone)]
    if not vowels:
        return []
    onsets = [
        min(range(after, before, -1), key=lambda n: _sonority(phrase[n]))
        for before, after in pairwise(vowels)
    ]
    onsets = [n + (_name(phrase[n]) == "ng") for n in onsets]
    return [*(phrase[n].start_s for n in (0, *onsets)), phrase[-1].end_s]


def _name(phone: Phone) -> str:
    """Without its stress mark."""
    return phone.name.lower().rstrip("012")


def _sonority(phone: Phone) -> int:
    return _SONORITY.get(_name(phone), 0)
