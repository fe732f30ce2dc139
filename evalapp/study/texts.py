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
    "rebuilt": "The test has been updated, so it starts again from the beginning.",
    "lost": "Your place in the test cannot be found just now. Try again in a moment.",
    "new_listener": "Start as a new listener",
    "confirm_new_listener": "Start from the beginning as someone else?",
    "listen_to_all": "Listen to each clip to the end, then answer.",
    "rate_all": "Play the reference. Then play each clip and move its slider.",
    "not_rated": "not rated",
    "optional": "optional",
    "choose_one": "Choose at least one.",
    "keys_off": "Turn shortcut keys off",
    "keys_on": "Turn shortcut keys on",
    "withdraw": "Withdraw",
    "confirm_withdraw": "Leave the study and erase all your answers? This cannot be undone.",
    "cannot_withdraw": "To withdraw, use the browser in which you began, or ask the researchers.",
    "copy": "Copy",
    "copied": "Copied",
    "needs_script": "This test needs JavaScript. Please turn it on, or use another browser.",
}
"""What the page itself needs. The rest reaches it only with the step that uses it."""

_FLOW_TEXTS = {
    "continue": "Continue",
    "paused": "This test is paused. Please try again later.",
    "closed": "This test has closed. Thank you for your interest.",
    "full": "This test has all the listeners that it needs just now. Thank you for your interest.",
    "needs_invitation": "This test is by invitation. Please open the whole link you were sent.",
    "needs_participant": "Your link lacks your participant ID. Open it from the study's page.",
    "parts_title": "Before you begin",
    "parts": "This test has several parts, and each begins with its own instructions.",
    "consent_title": "Your consent",
    "consent_labels": "I agree | I do not agree",
    "questions_title": "A few questions",
    "comment_title": "Before you go",
    "comment": "Is there anything that you would like to tell us?",
    "volume_title": "Set your volume",
    "volume": "Play this clip, and set a comfortable volume. Then leave it as it is.",
    "beeps_title": "Sound check",
    "beeps": "Next you will hear some beeps. Count them.",
    "beeps_question": "How many beeps did you hear?",
    "beeps_labels": "None | One | Two | Three | Four | Five",
    "antiphase_title": "Headphone check",
    "antiphase": "Please put on headphones. Each clip has three tones: pick the quietest.",
    "antiphase_question": "Which tone was the quietest?",
    "antiphase_labels": "The first | The second | The third",
    "huggins_title": "Headphone check",
    "huggins": "Please put on headphones. Each clip has three noises, and one hides a faint tone.",
    "huggins_question": "Which noise had a faint tone in it?",
    "huggins_labels": "The first | The second | The third",
    "hearing_retry_title": "Let us try that again",
    "hearing_retry": "Check that your headphones are connected, on both ears, and loud enough.",
    "instructions_title": "How it works",
    "part_count": "Part {number} of {total}",
    "practice_count": "Practice {number} of {total}",
    "trial_count": "{number} of {total}",
    "practice_notice": "First comes a short practice, which does not count.",
    "begin_title": "Now the test begins",
    "begin": "From here on your answers count. Each is saved as soon as you give it.",
    "break_title": "Take a break",
    "break": "Rest your ears for a minute or two. Your answers so far are saved.",
    "thanks_title": "Thank you",
    "thanks": "All your answers are saved.",
    "screened_out_title": "Thank you for your time",
    "screened_out": "This study does not suit you or your equipment, so it ends here.",
    "withdrawn_title": "You have left the study",
    "withdrawn": "Nothing about you or your answers is kept. You can close this page.",
    "code": "Your code",
    "return": "Return to the study's site",
}

_HEAR_AGAIN = "You can play a clip again as often as you like."
_PAIR = f"You will hear two clips, A and B. Listen to both, then compare them. {_HEAR_AGAIN}"

_TEST_TEXTS = {
    "clip": "Clip",
    "reference": "Reference",
    "letters": "A | B | C | D | E | F | G | H | I | J | K | L",
    "letter_x": "X",
    "mos_instructions": (
        f"Play each clip to the end, then rate it. {_HEAR_AGAIN}\n\n"
        "Judge how the speech sounds, not what is said. There are no wrong answers."
    ),
    "mos_question": "How would you rate the quality of this speech?",
    "mos_labels": "Bad | Poor | Fair | Good | Excellent",
    "dcr_instructions": (
        "You will hear a reference, then a clip with the same words. Rate how much worse the clip "
        f"sounds. {_HEAR_AGAIN}"
    ),
    "dcr_question": "Compared with the reference, the clip's degradation is…",
    "dcr_labels": (
        "Very annoying | Annoying | Slightly annoying | Audible but not annoying | Inaudible"
    ),
    "similarity_instructions": (
        "You will hear a reference, then a clip. Say whether one person could be speaking in both."
        f"\n\nListen to the voice, and ignore the words and any distortion. {_HEAR_AGAIN}"
    ),
    "similarity_question": "Is it the same speaker in both?",
    "similarity_labels": (
        "Definitely different | Probably different | Cannot tell | Probably the same | "
        "Definitely the same"
    ),
    "similarity_four_labels": "Different, sure | Different, not sure | Same, not sure | Same, sure",
    "preference_instructions": _PAIR,
    "preference_question": "Which one sounds better?",
    "preference_reference_question": "Which one sounds more like the reference?",
    "preference_labels": "A | No preference | B",
    "ccr_instructions": _PAIR,
    "ccr_question": "How does B sound, compared with A?",
    "ccr_reference_question": "How well does B match the reference, compared with A?",
    "ccr_labels": (
        "Much worse | Worse | Slightly worse | About the same | Slightly better | Better | "
        "Much better"
    ),
    "abx_instructions": (
        "You will hear two people, A and B, then a third clip, X. Say which of them X sounds more "
        f"like.\n\nListen to the voice, and ignore the words and any distortion. {_HEAR_AGAIN}"
    ),
    "abx_question": "Who does X sound more like?",
    "abx_labels": "A | B",
    "mushra_instructions": (
        "Play the reference, then each clip, and rate each from 0 to 100. You can switch between "
        "them at any moment.\n\nOne clip is a copy of the reference, and deserves 100."
    ),
    "mushra_question": "Rate each clip's quality against the reference.",
    "mushra_labels": "Bad | Poor | Fair | Good | Excellent",
    "sinewave_instructions": (
        "You will hear speech reduced to a hum that keeps only its melody, loudness and rhythm. "
        "Say who is speaking, and guess if you are not sure.\n\nThe hum is low, so use headphones."
    ),
    "sinewave_question": "Who is speaking?",
    "speakers_title": "Who do you know?",
    "speakers_known": "Tick everyone whose voice you know well.",
    "speakers_self": "Are you one of them?",
    "speakers_none": "No",
    "too_few_title": "You can skip this part",
    "too_few": "This part needs you to know at least two people with similar voices.",
    "teaching_title": "Meet the voices",
    "teaching": "Play every clip, and get to know how each person speaks.",
    "teaching_clip": "Clip {number}",
    "training_title": "Get used to the hum",
    "training": "Here is each person's speech, and its hum. Play them as often as you like.",
    "training_labels": "Speech | Hum",
}

DEFAULT_TEXTS = PAGE_TEXTS | _FLOW_TEXTS | _TEST_TEXTS
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def check_overrides(overrides: dict[str, str]) -> dict[str, str]:
    for key, text in overrides.items():
        if key not in DEFAULT_TEXTS:
            raise ValueError(f"unknown key '{key}'. {suggestion(key, DEFAULT_TEXTS)}")
        offered = _PLACEHOLDER.findall(DEFAULT_TEXTS[key])
        if unknown := [name for name in _PLACEHOLDER.findall(text) if name not in offered]:
            raise ValueError(f"'{key}' cannot fill in {{{unknown[0]}}}: {DEFAULT_TEXTS[key]!r}")
        parts = DEFAULT_TEXTS[key].count("|") + 1
        if parts > 1 and text.count("|") + 1 != parts:
            raise ValueError(f"'{key}' needs {parts} parts, as in {DEFAULT_TEXTS[key]!r}")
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


def direction(language: str) -> str:
    first, *subtags = language.split("-")
    scripts = [subtag.title() for subtag in subtags if len(subtag) == 4]
    reverse = scripts[0] in {"Arab", "Hebr", "Thaa"} if scripts else first in _RIGHT_TO_LEFT
    return "rtl" if reverse else "ltr"
