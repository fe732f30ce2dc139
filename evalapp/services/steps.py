"""All that the browser learns of a step, but for its id and audio addresses."""

from urllib.parse import quote

from evalapp.protocols.base import View, choices
from evalapp.services.studies import BuiltStudy
from evalapp.store.listeners import FINISHED, SCREENED_OUT, WITHDRAWN
from evalapp.study.material import Step
from evalapp.study.options import Question
from evalapp.study.texts import paragraphs


def describe_step(study: BuiltStudy, step: Step, participant: str | None = None) -> View:
    view: View = {"kind": step.kind, "audio": [], "choices": [], "fields": []}
    if step.kind in {"trial", "practice", "hearing"} and step.total > 1:
        key = "practice_count" if step.kind == "practice" else "trial_count"
        view["count"] = study.texts(key, number=step.number, total=step.total)
    if step.kind == "done":
        return view | _ending(study, step, participant)
    if step.kind == "page":
        return view | _page(study, step)
    if step.test:
        return view | study.tests[step.test].describe(step, study.material, study.texts)
    return view | _around_tests(study, step)


def _titled(study: BuiltStudy, name: str, text: str = "") -> View:
    title, button = study.texts(f"{name}_title"), study.texts("continue")
    return {"title": title, "text": paragraphs(text), "button": button}


def _page(study: BuiltStudy, step: Step) -> View:
    name, texts = step.facts["page"], study.texts
    if name != "instructions":
        return _titled(study, name, texts(name))
    view = _titled(study, name, study.tests[step.test or ""].instructions or "")
    if step.facts["practice"]:
        view["text"].append(texts("practice_notice"))
    if step.total > 1:
        view["count"] = texts("part_count", number=step.number, total=step.total)
    return view


def _around_tests(study: BuiltStudy, step: Step) -> View:
    texts = study.texts
    clip = [{"label": texts("clip")}]
    match step.kind:
        case "consent":
            offered = choices(["agree", "decline"], texts.labels("consent_labels"))
            return _titled(study, "consent", study.script.consent or "") | {"choices": offered}
        case "volume":
            return _titled(study, "volume", texts("volume")) | {"audio": clip, "hear_all": True}
        case "hearing":
            check = step.facts["check"]
            labels = texts.labels(f"{check}_labels")
            lowest = 0 if check == "beeps" else 1
            offered = choices(range(lowest, lowest + len(labels)), labels)
            return {"question": texts(f"{check}_question"), "audio": clip, "choices": offered}
        case "comment":
            asked = [Question(name="comment", text=texts("comment"), required=False)]
        case _:
            asked = [q for q in study.script.questions if q.when == step.facts["when"]]
    return _titled(study, step.kind) | {"fields": [question.field() for question in asked]}


def _ending(study: BuiltStudy, step: Step, participant: str | None) -> View:
    texts, recruiting = study.texts, study.script.recruiting
    outcome, explanation = step.facts["outcome"], step.facts["explanation"]
    name = "thanks" if outcome == FINISHED else outcome
    view: View = {"title": texts(f"{name}_title"), "text": paragraphs(texts(name))}
    if explanation:
        view["text"].insert(0, texts(explanation))
    code, url = {
        FINISHED: (recruiting.completion_code, recruiting.completion_url),
        SCREENED_OUT: (recruiting.screened_out_code, recruiting.screened_out_url),
    }.get(outcome, (None, None))
    if code:
        view["code"] = {"label": texts("code"), "value": code}
    if url:
        url = url.replace("{participant}", quote(participant or "", safe=""))
        view["redirect"] = {"label": texts("return"), "url": url}
    return view | {"erased": outcome == WITHDRAWN}
