"""The test types. A new one is a file here and a line in `PROTOCOLS`."""

from evalapp.protocols.abx import Abx
from evalapp.protocols.base import Protocol
from evalapp.protocols.ccr import Ccr
from evalapp.protocols.dcr import Dcr
from evalapp.protocols.mos import Mos
from evalapp.protocols.mushra import Mushra
from evalapp.protocols.preference import Preference
from evalapp.protocols.similarity import Similarity
from evalapp.protocols.sinewave import Sinewave

PROTOCOLS: dict[str, type[Protocol]] = {
    "mos": Mos,
    "similarity": Similarity,
    "preference": Preference,
    "ccr": Ccr,
    "dcr": Dcr,
    "abx": Abx,
    "sinewave": Sinewave,
    "mushra": Mushra,
}
