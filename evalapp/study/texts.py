"""Every word that a listener reads. A study's `[texts]` table overrides any of them."""

import re
from collections.abc import Mapping

from conversion.errors import suggestion

PAGE_TEXTS = {
    "welcome": (
        "You will hear short clips of speech and say what you think of them.\n\n"
        "Please find a quiet place, and use headphones if you have them."
    ),
    "duration": "About {minutes} min",
    "start": "Start",
    "play": "Play",
    "stop": "Stop",
    "play_again": "Play again",
    "loading": "Loading…",
    "listen_first": "Listen to the end, then answer.",
    "answer_now": "Choose your answer.",
    "progress": "Progress",
    "key_space": "Space",
    "key_enter": "Enter",
    "saving": "Saving…",
    "unsent": "Your answer is not saved yet. Keep this page open; we are trying again.",
    "offline": "The test cannot be reached. Check your connection; we are trying again.",
    "refused": "That answer was not accepted. Please answer again.",
    "audio_failed": "The audio did not load. Check your connection and try again.",
    "try_again": "Try again",
    "resumed": "Welcome back. You are where you left off.",
    "new_listener": "Start as a new listener",
    "confirm_new_listener": "Start from the beginning as someone else?",
    "needs_script": "This test needs JavaScript. Please turn it on, or use another browser.",
}
"""What the page itself needs. The rest reaches it only with the step that uses it."""

_STEP_TEXTS = {
    "continue": "Continue",
    "instructions_title": "How it works",
    "practice_count": "Practice {number} of {total}",
    "trial_count": "{number} of {total}",
    "practice_notice": "First comes a short practice, which does not count.",
    "begin_title": "Now the test begins",
    "begin": "From here on your answers count. Each is saved as soon as you give it.",
    "thanks_title": "Thank you",
    "thanks": "All your answers are saved. You can close this page.",
    "clip": "Clip",
    "mos_instructions": (
        "Play each clip to the end, then rate it. You can play it again as often as you like.\n\n"
        "Judge how the speech sounds, not what is said. There are no wrong answers."
    ),
    "mos_question": "How would you rate the quality of this speech?",
    "mos_labels": "Bad | Poor | Fair | Good | Excellent",
}

DEFAULT_TEXTS = PAGE_TEXTS | _STEP_TEXTS
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def check_overrides(overrides: dict[str, str]) -> dict[str, str]:
    for key, text in overrides.items():
        if key not in DEFAULT_TEXTS:
            raise ValueError(f"unknown key '{key}'. {suggestion(key, DEFAULT_TEXTS)}")
        offered = _PLACEHOLDER.findall(DEFAULT_TEXTS[key])
        if unknown := [name for name in _PLACEHOLDER.findall(text) if name not in offered]:
            raise ValueError(f"'{key}' cannot fill in {{{unknown[0]}}}: {DEFAULT_TEXTS[key]!r}")
    return overrides


class Texts:
    """The table with one study's overrides."""

    def __init__(self, overrides: Mapping[str, str]) -> None:
        self._table = DEFAULT_TEXTS | dict(overrides)

    def __call__(self, key: str, **values: object) -> str:
        text = self._table[key]
        for name, value in values.items():
            text = text.replace(f"{{{name}}}", str(value))
        return text

    def labels(self, key: str) -> list[str]:
        return [label.strip() for label in self(key).split("|")]


def paragraphs(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"\n\s*\n", text) if part.strip()]
