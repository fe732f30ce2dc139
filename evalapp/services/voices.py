"""Each speaker's category, which gives a comparison its types of pair."""

from collections.abc import Collection, Mapping

from conversion.errors import suggestion
from evalapp.errors import StudyError
from evalapp.report.comparison.results import Voice
from evalapp.services.compare_plan import Plan
from evalapp.services.draft import _speaker
from evalapp.study.schema import Study

_CATEGORIES = ("female", "male", "child")


def check_categories(categories: Mapping[str, str], speakers: Collection[str]) -> None:
    for name, category in categories.items():
        for word, known in (name, speakers), (category, _CATEGORIES):
            if word not in known:
                raise StudyError(f"--category has '{name}={category}'. {suggestion(word, known)}")


def find_voices(plan: Plan, categories: Mapping[str, str]) -> dict[str, Voice]:
    """Guessed from the training sentences as a study's are, unless `categories` has them."""
    silent = Study.model_construct(speakers={})  # type: ignore[call-arg]
    found = {name: _speaker(silent, name, plan.files(name, plan.train)) for name in plan.speakers}
    return {
        name: Voice(
            categories.get(name, guess.category),
            None if guess.category == "unknown" else guess.f0_hz,
        )
        for name, guess in found.items()
    }
