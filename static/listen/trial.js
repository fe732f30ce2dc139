// A trial: clips to play, and choices that unlock once all have been heard.
import { deck } from "./deck.js";
import { button, element, heading } from "./dom.js";
import { study, texts } from "./study.js";

export function trialView(step, answer) {
  const waiting = step.audio.length > 1 ? texts.listen_to_all : texts.listen_first;
  const hint = element("p", { class: "hint", "aria-live": "polite" }, waiting);
  const clips = deck(step.audio, {
    runOn: true,
    onHeard(_, all) {
      if (!all) return;
      hint.textContent = texts.answer_now;
      for (const choice of choices) choice.disabled = false;
    },
  });
  const choices = step.choices.map(({ value, label }, index) =>
    button(
      {
        class: "choice",
        key: String(step.choices[0].value === 0 ? index : index + 1),
        "data-value": value,
        disabled: !study.preview,
        onclick({ currentTarget }) {
          clips.halt();
          currentTarget.classList.add("chosen");
          hint.textContent = texts.saving;
          answer(value, clips.details());
        },
      },
      element("span", { class: "label" }, label),
    ),
  );
  const short = step.choices.length <= 3 && step.choices.every(({ label }) => label.length <= 3);
  return element(
    "section",
    { class: "trial" },
    heading(step, step.question),
    step.prompt && element("blockquote", { dir: "auto" }, step.prompt),
    element("div", { class: "clips" }, clips.buttons),
    hint,
    element("div", { class: short ? "scale row" : "scale", role: "group", "aria-labelledby": "question" }, choices),
  );
}
