"""The test types. A new one is a file here and a line in `PROTOCOLS`."""

from evalapp.protocols.base import Protocol
from evalapp.protocols.mos import Mos

PROTOCOLS: dict[str, type[Protocol]] = {
    "mos": Mos,
}
