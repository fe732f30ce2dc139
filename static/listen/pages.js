// The steps that are only read.
import { button, element } from "./dom.js";
import { texts } from "./study.js";

function primaryButton(label, onclick) {
  return button({ class: "primary", key: "Enter", keyName: texts.key_enter, onclick }, label);
}

export function welcomeView(start) {
  const view = document.getElementById("welcome").content.firstElementChild.cloneNode(true);
  view.append(primaryButton(texts.start, start));
  return view;
}

function textView(step, ...controls) {
  return element(
    "section",
    { class: "page" },
    element("h1", { tabindex: -1 }, step.title),
    step.text.map((paragraph) => element("p", {}, paragraph)),
    controls,
  );
}

export function pageView(step, answer) {
  return textView(step, primaryButton(step.button, () => answer(null)));
}

export function doneView(step, startAfresh) {
  return textView(step, button({ class: "link", onclick: startAfresh }, texts.new_listener));
}
