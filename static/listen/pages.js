// The steps that are read, with any clips to play freely.
import { deck } from "./deck.js";
import { button, element, heading } from "./dom.js";
import { study, texts } from "./study.js";

export function primaryButton(label, onclick = () => {}) {
  return button({ class: "primary", key: "Enter", keyName: texts.key_enter, onclick }, label);
}

export function welcomeView(start) {
  const view = document.getElementById("welcome").content.firstElementChild.cloneNode(true);
  view.append(primaryButton(texts.start, start));
  return view;
}

export function textView(step, ...controls) {
  const paragraphs = (step.text ?? []).map((paragraph) => element("p", {}, paragraph));
  return element("section", { class: "page" }, heading(step, step.title), paragraphs, controls);
}

export function pageView(step, answer) {
  if (!step.choices.length) return textView(step, primaryButton(step.button, () => answer(null)));
  // No shortcut key: consent must not be given by a stray Enter.
  const choices = step.choices.map(({ value, label }, index) =>
    button({ class: index ? "secondary" : "primary", "data-value": value, onclick: () => answer(value) }, label),
  );
  return textView(step, element("div", { class: "actions" }, choices));
}

export function galleryView(step, answer) {
  const clips = deck(step.audio, { runOn: step.hear_all, onHeard: (_, all) => all && (next.disabled = false) });
  const next = primaryButton(step.button, () => answer(null, clips.details()));
  next.disabled = step.hear_all && !study.preview;
  const rows = [...new Set(step.audio.map(({ group }) => group))].map((group) => {
    const own = clips.buttons.filter((_, index) => step.audio[index].group === group);
    return element("div", { class: group ? "voice" : "clips" }, group && element("h2", {}, group), own);
  });
  return textView(step, element("div", { class: "gallery" }, rows), next);
}

export function doneView(step, startAfresh) {
  const { code, redirect } = step;
  async function copy({ currentTarget }) {
    await navigator.clipboard.writeText(code.value);
    currentTarget.textContent = texts.copied;
  }
  return textView(
    step,
    code &&
      element(
        "div",
        { class: "code" },
        element("span", { class: "count" }, code.label),
        element("strong", { dir: "ltr" }, code.value),
        navigator.clipboard && button({ class: "link", onclick: copy }, texts.copy),
      ),
    redirect && element("a", { class: "primary", href: redirect.url }, redirect.label),
    startAfresh && button({ class: "link", onclick: startAfresh }, texts.new_listener),
  );
}
