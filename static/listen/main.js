// Takes a listener from step to step. The server holds the plan; the page knows only one step.
import { notify, pressByKey } from "./dom.js";
import { formView } from "./form.js";
import { recall, remember } from "./memory.js";
import { doneView, galleryView, pageView, textView, welcomeView } from "./pages.js";
import * as player from "./player.js";
import { request } from "./server.js";
import { slidersView } from "./sliders.js";
import { identity, study, texts } from "./study.js";
import { trialView } from "./trial.js";

const REDIRECT_MS = 2_500;
const DOUBLE_TAP_MS = 700;

const [view, progress, withdrawal, keys] = ["view", "progress", "withdraw", "keys"].map((id) => document.getElementById(id));
// A personal link is one listener, whoever opens it.
const personal = Boolean(study.preview ?? identity.invitation ?? identity.participant);
let token;

function display(content, step) {
  player.stop();
  view.replaceChildren(content);
  view.dataset.kind = step?.kind ?? "welcome";
  view.dataset.step = step?.id ?? "";
  progress.hidden = !step?.id;
  progress.value = step?.progress ?? 0;
  withdrawal.hidden = !step?.can_withdraw;
  content.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

// Until the server replies, so that a double click is one answer.
function freeze() {
  for (const control of view.querySelectorAll("button, input, textarea")) control.disabled = true;
}

// Another tab may hold a newer listener, who must not be forgotten.
function keep(state) {
  if (recall().token === token) remember(state);
}

function turnAway(message) {
  display(textView({ title: document.title, text: [message] }), { kind: "shut", can_withdraw: token && study.withdrawal });
}

function welcome() {
  keep({});
  token = undefined;
  notify();
  if (study.shut && !personal) turnAway(study.shut);
  else display(welcomeView(join));
}

function startAfresh() {
  if (confirm(texts.confirm_new_listener)) welcome();
}

async function join() {
  player.wake();
  freeze();
  notify();
  if (recall().token) return resume();
  if (study.preview) {
    remember({ token: (token = study.preview) });
    return follow(await whereNow());
  }
  const arrival = { ...identity, touch: navigator.maxTouchPoints > 0 };
  const reply = await request("POST", `studies/${study.name}/listeners`, arrival, texts.offline);
  token = reply.token;
  if (token) remember({ token });
  follow(reply);
}

function viewOf(step) {
  if (step.fields.length) return step.audio.length ? slidersView : formView;
  if (step.audio.length) return step.choices.length ? trialView : galleryView;
  return pageView;
}

function show(step) {
  const shownAt = performance.now();
  function answer(value, details) {
    freeze();
    send({ id: step.id, body: { value, response_ms: Math.round(performance.now() - shownAt), ...details } });
  }
  player.prepare(step.audio.map((clip) => clip.url), step.preload);
  if (step.erased) keep({});
  display(step.kind === "done" ? doneView(step, !personal && startAfresh) : viewOf(step)(step, answer), step);
  // The second half of a double tap must not give consent, or send a form unread.
  if (!step.audio.length && step.choices.length + step.fields.length) {
    for (const control of view.querySelectorAll("button")) {
      control.disabled = true;
      setTimeout(() => (control.disabled = false), DOUBLE_TAP_MS);
    }
  }
}

function follow(reply) {
  if (reply.step) return show(reply.step);
  if (study.preview) return turnAway(document.getElementById("preview-over").content.textContent);
  if (reply.error === "not-admitted") return turnAway(reply.message);
  if (reply.error === "rebuilt") {
    welcome();
    return notify(texts.rebuilt);
  }
  // The server may only have been started on the wrong data, so nothing is forgotten yet.
  display(textView({ title: document.title }), { kind: "shut" });
  const actions = [[texts.try_again, () => location.reload()], [texts.new_listener, startAfresh]];
  notify(texts.lost, { urgent: true, actions });
}

function whereNow() {
  return request("GET", `listeners/${token}`, undefined, texts.offline);
}

// The answer is kept until the server has judged it, so that a reload sends it again.
async function send(unsent) {
  keep({ token, unsent });
  let reply = await request("PUT", `listeners/${token}/steps/${unsent.id}`, unsent.body, texts.unsent);
  const refused = [400, 413, 422].includes(reply.status);
  // Another tab may have gone ahead.
  if (!reply.step) reply = await whereNow();
  if (reply.step) keep({ token });
  notify(refused ? texts.refused : "", { urgent: true });
  follow(reply);
  const { redirect, code } = reply.step ?? {};
  if (redirect && !code) setTimeout(() => location.assign(redirect.url), REDIRECT_MS);
}

async function resume() {
  const saved = recall();
  token = saved.token;
  if (!token) return welcome();
  if (saved.unsent) await send(saved.unsent);
  else follow(await whereNow());
  if (view.dataset.step && view.dataset.kind !== "done") {
    notify(texts.resumed, { actions: personal ? [] : [[texts.new_listener, startAfresh]] });
  }
}

withdrawal.addEventListener("click", async () => {
  if (!confirm(texts.confirm_withdraw)) return;
  freeze();
  notify();
  const reply = await request("DELETE", `listeners/${token}`, undefined, texts.offline);
  // An earlier try may have erased them, with its reply lost.
  if (reply.error === "unknown") welcome();
  else if (reply.step) follow(reply);
  else turnAway(texts.cannot_withdraw);
});

// Speech input and some screen readers need single keys for themselves (WCAG 2.1.4).
keys.textContent = texts.keys_off;
keys.addEventListener("click", () => {
  keys.textContent = document.body.classList.toggle("no-keys") ? texts.keys_on : texts.keys_off;
});
addEventListener("keydown", pressByKey);
resume();
