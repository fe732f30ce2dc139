"""A limit on how often one address may join."""

import threading
import time
from collections import Counter

from evalapp.errors import TooOftenError

MOST_JOINS_A_MINUTE = 6000
"""From one address to one server process. A whole crowd may share an address."""


class JoinThrottle:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ends_at = 0.0
        self._joins: Counter[str] = Counter()

    def count(self, address: str) -> None:
        with self._lock:
            if (now := time.monotonic()) >= self._ends_at:
                self._ends_at, self._joins = now + 60, Counter()
            self._joins[address] += 1
            if self._joins[address] > MOST_JOINS_A_MINUTE:
                raise TooOftenError("Too many are joining from your address. Wait a minute.")
