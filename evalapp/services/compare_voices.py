"""Each speaker's category, which gives a comparison its types of pair."""

from collections.abc import Collection, Mapping
from typing import get_args

from conversion.errors import suggestion
from evalapp.errors import StudyError
from evalapp.report.comparison.results import Voice
from evalapp.services.compare_plan import Plan
from evalapp.services.draft import guess_category
from evalapp.study.options import Category


def check_categories(categories: Mapping[str, str], speakers: Collection[str]) -> None:
    for name, category in categories.items():
        for word, known in (name, speakers), (category, get_args(Category)):
            if word not in known:
                raise StudyError(f"--category has '{name}={category}'. {suggestion(word, known)}")


def find_voices(plan: Plan, categories: Mapping[str, str]) -> dict[str, Voice]:
    """Guessed from the training sentences as a study's are, unless `categories` has them."""
    found = {name: guess_category(plan.files(name, plan.train)) for name in plan.speakers}
    return {name: Voice(categories.get(name, guess), hz) for name, (guess, hz) in found.items()}
