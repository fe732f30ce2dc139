// Takes a listener from step to step. The server holds the plan; the page knows only one step.
import { button, notify, pressByKey } from "./dom.js";
import { recall, remember } from "./memory.js";
import { doneView, pageView, welcomeView } from "./pages.js";
import * as player from "./player.js";
import { request } from "./server.js";
import { study, texts } from "./study.js";
import { trialView } from "./trial.js";

const view = document.getElementById("view");
const progress = document.getElementById("progress");
let token;

function display(content, step) {
  player.stop();
  view.replaceChildren(content);
  view.dataset.kind = step?.kind ?? "welcome";
  view.dataset.step = step?.id ?? "";
  progress.hidden = !step;
  progress.value = step?.progress ?? 0;
  content.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

// Until the server replies, so that a double click is one answer.
function freeze() {
  for (const control of view.querySelectorAll("button")) control.disabled = true;
}

function welcome() {
  // Another tab may hold a newer listener, who must not be forgotten.
  if (recall().token === token) remember({});
  token = undefined;
  notify();
  display(welcomeView(join));
}

function startAfresh() {
  if (confirm(texts.confirm_new_listener)) welcome();
}

async function join() {
  player.wake();
  freeze();
  if (recall().token) return resume();
  const reply = await request("POST", `studies/${study.name}/listeners`, {}, texts.offline);
  if (!reply.token) return location.reload();
  token = reply.token;
  remember({ token });
  show(reply.step);
}

function show(step) {
  const shownAt = performance.now();
  const answer = (value, details) => {
    freeze();
    send({ id: step.id, body: { value, response_ms: Math.round(performance.now() - shownAt), ...details } });
  };
  player.prepare(step.audio.map((clip) => clip.url), step.preload);
  if (step.kind === "done") display(doneView(step, startAfresh), step);
  else display((step.audio.length ? trialView : pageView)(step, answer), step);
}

// The answer is kept until it is acknowledged, so that a reload sends it again.
async function send(unsent) {
  const keep = (state) => recall().token === token && remember({ token, ...state });
  keep({ unsent });
  const reply = await request("PUT", `listeners/${token}/steps/${unsent.id}`, unsent.body, texts.unsent);
  keep({});
  notify(reply.status === 422 ? texts.refused : "", { urgent: true });
  // A refusal means that another tab went ahead, or that the study was rebuilt.
  if (reply.step) show(reply.step);
  else await catchUp();
}

async function catchUp() {
  const { step } = await request("GET", `listeners/${token}`, undefined, texts.offline);
  if (step) show(step);
  else welcome();
}

async function resume() {
  const saved = recall();
  token = saved.token;
  if (!token) return welcome();
  await (saved.unsent ? send(saved.unsent) : catchUp());
  if (token && view.dataset.kind !== "done") {
    notify(texts.resumed, { action: button({ class: "link", onclick: startAfresh }, texts.new_listener) });
  }
}

addEventListener("keydown", pressByKey);
resume();
