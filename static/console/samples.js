// The sample browser: one sample plays at a time, and the pictures arrive a few at a time.
import { request } from "./common.js";
import { samplePlot } from "./sample_plot.js";

const AT_ONCE = 2;
const POLL_MS = 250;

const [picker, keys, list] = ["picker", "keys", "samples"].map((id) => document.getElementById(id));
let playing;

const samples = [...list.children].map((card) => {
  const [audio, button, svg] = ["audio", ".play", "svg"].map((part) => card.querySelector(part));
  const seconds = Number(card.dataset.seconds);
  const plot = samplePlot(svg, seconds, Number(list.dataset.seconds), Number(list.dataset.topHz));
  const sample = { card, audio, button, seconds, plot };
  button.addEventListener("click", () => (playing === sample ? stop() : play(sample, 0)));
  svg.addEventListener("click", (event) => play(sample, plot.timeAt(event)));
  // A pause also comes at the end, and from the device's own media keys.
  audio.addEventListener("pause", () => playing === sample && audio.paused && stop());
  return sample;
});

function complain({ card }, message = "") {
  Object.assign(card.querySelector("[role=alert]"), { textContent: message, hidden: !message });
}

function stop() {
  playing?.audio.pause();
  playing?.button.setAttribute("aria-pressed", false);
  playing = undefined;
}

function play(sample, from) {
  const { audio, button, plot, seconds } = sample;
  stop();
  playing = sample;
  complain(sample);
  button.setAttribute("aria-pressed", true);
  if (audio.error) audio.load();
  audio.currentTime = from < seconds ? from : 0;
  audio.play().catch((error) => {
    if (error.name === "AbortError") return;
    if (playing === sample) stop();
    complain(sample, "This sample could not be played. Reload the page, and try again.");
  });
  (function follow() {
    if (playing !== sample) return;
    plot.showTime(audio.currentTime);
    requestAnimationFrame(follow);
  })();
}

addEventListener("keydown", (event) => {
  if (!keys.checked || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input[type=number]")) return;
  // By the key's place, since some layouts need Shift for a digit.
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  const move = playing && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const sample = move ? samples[samples.indexOf(playing) + move] : digit && samples[(Number(digit) + 9) % 10];
  if (!sample) return;
  event.preventDefault();
  if (sample === playing) return stop();
  play(sample, playing?.audio.currentTime ?? 0);
  sample.card.scrollIntoView({ block: "nearest" });
});

picker.addEventListener("change", ({ target }) => {
  // The fragment gives the list its focus back.
  picker.action = `#${target.id}`;
  picker.submit();
});

async function draw({ card, plot }) {
  let contour;
  while (!(contour = await request(card.dataset.contour, { method: "GET" })).f0_hz) {
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
  card.querySelector(".median").textContent = contour.median_hz ? `${contour.median_hz} Hz` : "Unvoiced";
  await plot.draw(card.dataset.spectrogram, contour);
}

const waiting = [...samples];

// Those on the screen, or below it, come first.
async function drawWaiting() {
  while (waiting.length) {
    const index = waiting.findIndex(({ card }) => card.getBoundingClientRect().bottom > 0);
    const [sample] = waiting.splice(index, 1);
    await draw(sample).catch((error) => complain(sample, error.message));
    sample.card.querySelector(".pending").remove();
  }
}

for (let lane = 0; lane < AT_ONCE; lane++) drawWaiting();
