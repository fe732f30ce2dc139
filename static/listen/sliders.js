// A reference, and a slider for each other clip. A slider has no value until it is touched.
import { deck } from "./deck.js";
import { element, heading } from "./dom.js";
import { recallDraft, rememberDraft } from "./memory.js";
import { primaryButton } from "./pages.js";
import { study, texts } from "./study.js";

export function slidersView(step, answer) {
  const scores = recallDraft(step.id);
  let awaited;
  const hint = element("p", { class: "hint", "aria-live": "polite" }, texts.rate_all);
  const clips = deck(step.audio, { switching: true, onHeard: unlock, onPlay: select });
  const submit = primaryButton(step.button, () => {
    clips.halt();
    hint.textContent = texts.saving;
    answer(scores, clips.details());
  });
  submit.disabled = true;

  const sliders = step.fields.map(({ name, label, min, max }) => {
    const shown = element("span", { class: "score", "aria-hidden": "true" });
    const input = element("input", { type: "range", name, min, max, disabled: !study.preview, "aria-label": label });
    let beforeTouch;
    let scrolling = false;

    function show(score) {
      const rated = score !== undefined;
      const band = step.scale[Math.min(Math.floor(((score - min) / (max - min)) * step.scale.length), step.scale.length - 1)];
      input.value = score ?? (min + max) / 2;
      input.classList.toggle("set", rated);
      input.setAttribute("aria-valuetext", rated ? `${score}, ${band}` : texts.not_rated);
      shown.textContent = score ?? "–";
    }

    function set() {
      show((scores[name] = scrolling ? beforeTouch : input.valueAsNumber));
      rememberDraft(step.id, scores);
      unlock();
    }

    input.oninput = input.onclick = set;
    // A finger that lands on the track moves the slider, even if it only meant to scroll the page.
    input.onpointerdown = () => (beforeTouch = scores[name]);
    input.onpointercancel = () => {
      scrolling = true;
      set();
    };
    for (const end of ["touchend", "touchcancel"]) {
      input.addEventListener(end, () => setTimeout(() => (scrolling = false)));
    }
    show(scores[name]);
    return { input, shown };
  });

  // A clip's key also leads to its slider, so that the arrow keys rate it.
  function select(index) {
    awaited = document.activeElement === clips.buttons[index] ? undefined : sliders[index - 1]?.input;
    if (awaited) (awaited.disabled ? clips.buttons[index] : awaited).focus();
  }

  function unlock() {
    sliders.forEach(({ input }, index) => (input.disabled = !study.preview && !(clips.heard[0] && clips.heard[index + 1])));
    submit.disabled = sliders.some(({ input }) => input.disabled || scores[input.name] === undefined);
    if (document.activeElement.matches(".play")) awaited?.focus();
  }

  return element(
    "section",
    { class: "trial sliders" },
    heading(step, step.question),
    hint,
    element("div", { class: "reference" }, clips.buttons[0]),
    element("div", { class: "bands", "aria-hidden": "true" }, step.scale.map((label) => element("span", {}, label))),
    sliders.map(({ input, shown }, index) => element("div", { class: "slider" }, clips.buttons[index + 1], input, shown)),
    submit,
  );
}
