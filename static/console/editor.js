// The Design tab. The study file's text is the one state; the form holds only changes to it.

import { request } from "./common.js";
import { morph } from "./morph.js";

const [design, form, file, source, review, status, trouble, stale] =
  ["design", "form", "file", "source", "review", "status", "trouble", "stale"].map((id) => document.getElementById(id));
const urls = design.dataset;
const PAUSE_MS = 300;

let savedText = source.value;
let version = design.dataset.version;
let keystrokes = 0;
let queue = Promise.resolve();
let removing = false;
let building = false;
let downloading = false;
let reviewTimer;

function isChanged(control) {
  if (control.type === "checkbox") return control.checked !== control.defaultChecked;
  if (control.options) return !control.selectedOptions[0]?.defaultSelected;
  return control.value !== control.defaultValue;
}

function state() {
  const controls = form.hidden ? [] : [...form.querySelectorAll("[name]")];
  const entries = Object.fromEntries(controls.filter(isChanged).map(({ name }) => [name, []]));
  for (const { name, type, checked, value } of controls) {
    if (Object.hasOwn(entries, name) && (type !== "checkbox" || checked)) entries[name].push(value);
  }
  return { text: source.value, entries };
}

const isUnsaved = () => source.value !== savedText || Object.keys(state().entries).length > 0;

/** One at a time, since each starts from the text that the last one left. */
function inTurn(work) {
  queue = queue.then(work).then(
    () => (trouble.hidden ||= stale.hidden),
    (error) => {
      trouble.firstElementChild.textContent = error.message;
      trouble.hidden = false;
      stale.hidden = error.status !== 409;
    },
  );
  return queue;
}

/** Carries the form's changes into the text, and shows the form of that text. */
async function sync(action) {
  let seen, reply;
  do {
    seen = keystrokes;
    reply = await request(urls.change, { body: { ...state(), action } });
  } while (seen !== keystrokes); // or the reply would undo what was typed meanwhile
  const typing = document.activeElement.matches("#form :is(input:not([type=checkbox]), textarea)") && document.activeElement;
  const { value, selectionStart, selectionEnd } = typing;
  source.value = reply.text;
  morph(form, reply.html);
  // A space at the end is tidied away, but not while its word is still to come.
  if (typing && !action && typing.value !== value && value.trim().startsWith(typing.value)) {
    typing.value = value;
    typing.setSelectionRange(selectionStart, selectionEnd);
  }
  changed();
}

function changed() {
  status.textContent = isUnsaved() ? "Not saved yet" : "";
  review.ariaBusy = "true";
  clearTimeout(reviewTimer);
  reviewTimer = setTimeout(showReview, PAUSE_MS);
}

async function showReview() {
  const turn = reviewTimer;
  const reply = await request(urls.review, { body: state() }).catch((error) => ({ error }));
  if (turn !== reviewTimer) return;
  if (reply.pending) reviewTimer = setTimeout(showReview, PAUSE_MS);
  if (reply.error) review.textContent = reply.error.message;
  else morph(review, reply.html);
  review.ariaBusy = String(Boolean(reply.pending));
  for (const control of form.querySelectorAll("[name]")) control.ariaInvalid = reply.faulty?.includes(control.name) ? "true" : null;
}

async function show(view) {
  if (view === "form" || !form.hidden) await sync();
  form.hidden = view !== "form";
  file.hidden = !form.hidden;
  for (const button of design.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === view;
}

async function save(how) {
  if (how !== "overwrite") building = how === "build";
  if (!form.hidden) await sync();
  const reply = await request(urls.save, { body: { ...state(), version: how === "overwrite" ? null : version, build: building } });
  ({ version, text: savedText } = reply);
  if (!form.hidden && source.value !== savedText) await sync();
  stale.hidden = true;
  status.textContent = reply.message;
  if (reply.location) location.assign(reply.location);
  else if (building) review.scrollIntoView({ block: "nearest" });
}

async function act(button) {
  const { action } = button.dataset;
  const group = button.closest("[role=group], section");
  const around = group.parentElement.closest("[role=group], section");
  await sync(action);
  if ("removes" in button.dataset) (around.querySelector(":scope > [id^='add.'] button") ?? around.querySelector("button, [name]"))?.focus();
  else group.querySelector(":scope > .fields > :last-child [name]")?.focus();
}

function reveal(name) {
  const control = form.querySelector(`[name="${CSS.escape(name)}"]`);
  for (let fold = control; (fold = fold?.parentElement.closest("details")); ) fold.open = true;
  control?.focus();
}

design.addEventListener("input", () => {
  keystrokes += 1;
  changed();
});

form.addEventListener("change", () => inTurn(() => sync()));

design.addEventListener("click", (event) => {
  const target = event.target.closest("button, a");
  const { action, view, save: how, control } = target?.dataset ?? {};
  // After a removal, the others move up: a double click must not take the next one too.
  if (action && "removes" in target.dataset) {
    if (removing || event.detail > 1) return;
    removing = true;
    inTurn(() => act(target)).then(() => (removing = false));
  } else if (action) inTurn(() => act(target));
  else if (view) inTurn(() => show(view));
  else if (how) inTurn(() => save(how));
  else if (control) {
    event.preventDefault();
    inTurn(() => show("form")).then(() => reveal(control));
  }
});

document.getElementById("import").addEventListener("change", ({ target }) => {
  const [chosen] = target.files;
  target.value = "";
  if (!chosen || (isUnsaved() && !confirm("Replace the text, and lose what is not saved?"))) return;
  inTurn(async () => {
    source.value = (await request(urls.import, { body: chosen })).text;
    changed();
  });
});

// A download starts as if the page were being left.
file.addEventListener("submit", () => {
  downloading = true;
  setTimeout(() => (downloading = false), PAUSE_MS);
});

addEventListener("beforeunload", (event) => {
  if (isUnsaved() && !downloading) event.preventDefault();
});

showReview();
