"""Mistakes that an experimenter or a listener can put right."""


class StudyError(Exception):
    """An experimenter's mistake. The message names the cause and the remedy."""


class NoSuchError(StudyError):
    """What was asked for by name does not exist."""


class TooManyError(StudyError):
    """Asked too often. Waiting is the remedy."""


class ListenerError(Exception):
    """A listener's request that is refused. `code` tells the page what to do next."""

    code = "refused"


class UnknownError(ListenerError):
    code = "unknown"


class RebuiltError(ListenerError):
    code = "rebuilt"


class InvalidAnswerError(ListenerError):
    code = "invalid"


class ConflictError(ListenerError):
    code = "conflict"


class TooOftenError(ListenerError):
    code = "too-often"


class NotAdmittedError(ListenerError):
    """The message is in the study's own words, for the listener to read."""

    code = "not-admitted"


class StorageError(StudyError):
    """The database cannot be used: the disk is full or read-only, or the file is damaged."""
