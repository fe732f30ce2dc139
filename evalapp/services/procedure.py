"""What all of a study's tests share, in sentences for a paper."""

from evalapp.services.studies import BuiltStudy
from evalapp.stats.screening import HIDDEN_REFERENCE_RULE

_CHECKS = {
    "beeps": "a sound check, in which they counted beeps",
    "antiphase": "the antiphase headphone check (Woods et al., 2017)",
    "huggins": "the Huggins pitch headphone check (Milne et al., 2021)",
}


def study_procedure(study: BuiltStudy) -> list[str]:
    sentences = [
        "Listeners took the test in a web browser, blind to the systems.",
        f"All audio was played at {study.material.rate / 1000:g} kHz, levelled to "
        f"{study.loudness_lufs:g} LUFS (ITU-R BS.1770).".replace("to -", "to −"),
    ]
    for name, check in study.hearing.items():
        mark = f"{check.pass_mark} of {check.trials} trials right, " if check.trials > 1 else ""
        sentences.append(
            f"They first had to pass {_CHECKS[name]}, with {mark}at most {check.attempts} attempts."
        )
    if len(study.tests) > 1:
        sentences.append(f"The {len(study.tests)} tests came in {study.script.order} order.")
    return sentences


def _more_than(count: int) -> str:
    return f"more than {count}" if count else "any"


def exclusion_rules(study: BuiltStudy) -> list[str]:
    keys = study.script.screening
    rules = [
        f"were not eligible by the question “{q.text}”" for q in study.script.questions if q.accept
    ]
    if study.hearing:
        rules.append("failed an equipment check")
    if keys.max_failed_checks is not None:
        rules.append(f"failed {_more_than(keys.max_failed_checks)} of the attention checks")
    if keys.max_too_fast is not None:
        rules.append(
            f"answered {_more_than(keys.max_too_fast)} of the trials before the audio could end"
        )
    if keys.hidden_reference:
        rules.append(HIDDEN_REFERENCE_RULE)
    return rules
