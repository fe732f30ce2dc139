// A trial: a clip to play, and a scale that unlocks once it has been heard.
import { button, element, notify } from "./dom.js";
import * as player from "./player.js";
import { texts } from "./study.js";

export function trialView(step, answer) {
  const [clip] = step.audio;
  let plays = 0;
  let heard = false;
  let state = "idle";

  const label = element("span", { class: "label" });
  const hint = element("p", { class: "hint", "aria-live": "polite" }, texts.listen_first);
  const playButton = button(
    { class: "play", key: "Space", keyName: texts.key_space, onclick: toggle },
    element("span", { class: "disc", "aria-hidden": "true" }),
    label,
  );
  const choices = step.choices.map((choice) =>
    button(
      { class: "choice", key: String(choice.value), "data-value": choice.value, disabled: "", onclick: choose },
      element("span", { class: "label" }, choice.label),
    ),
  );

  function show(next) {
    state = playButton.dataset.state = next;
    const idle = heard ? texts.play_again : texts.play;
    label.textContent = { loading: texts.loading, playing: texts.stop, idle }[state];
    if (state !== "playing") playButton.style.setProperty("--played", 0);
  }

  async function toggle() {
    if (state === "playing") player.stop();
    if (state !== "idle") return;
    player.wake();
    notify();
    show("loading");
    try {
      const buffer = await player.load(clip.url);
      if (!playButton.isConnected) return;
      show("playing");
      plays += 1;
      if (await player.play(buffer, (share) => playButton.style.setProperty("--played", share))) {
        heard = true;
        hint.textContent = texts.answer_now;
        for (const choice of choices) choice.disabled = false;
      }
    } catch {
      const action = button({ class: "link", onclick: toggle }, texts.try_again);
      notify(texts.audio_failed, { urgent: true, action });
    }
    show("idle");
  }

  function choose({ currentTarget: chosen }) {
    player.stop();
    chosen.classList.add("chosen");
    hint.textContent = texts.saving;
    answer(step.choices[choices.indexOf(chosen)].value, { plays: [plays] });
  }

  show("idle");
  return element(
    "section",
    { class: "trial" },
    element(
      "h1",
      { tabindex: -1 },
      element("span", { class: "count" }, step.count),
      element("span", { id: "question" }, step.question),
    ),
    playButton,
    hint,
    element("div", { class: "scale", role: "group", "aria-labelledby": "question" }, choices),
  );
}
