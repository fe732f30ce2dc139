// The drop zone: gathering the chosen or dropped files, and showing how their upload goes.

import { send } from "./uploads-send.js";

const zone = document.querySelector(".uploader");
const terms = JSON.parse(zone.dataset.terms);
const [choose, held, busy] = ["choose", "held", "busy"].map((name) => zone.querySelector(`[data-part=${name}]`));
const refusal = zone.querySelector("[role=alert]");
const gathered = new Map();
let running;

const suffix = (path) => path.slice(path.lastIndexOf(".")).toLowerCase();
const isAudio = ({ path }) => terms.audio.includes(suffix(path));
const isHidden = (name) => /^(\.|__MACOSX)/.test(name);

function useful(files) {
  const shown = files.filter(({ path }) => !path.split("/").some(isHidden));
  // A zip that lies among recordings is usually a copy of them.
  const anyAudio = shown.some(isAudio);
  const isWanted = (path) => suffix(path) === ".zip" && !(anyAudio && path.includes("/"));
  return shown.filter(({ path }) => terms.kept.includes(suffix(path)) || isWanted(path));
}

// Most browsers choose one folder at a time, so one speaker's folder waits for the others.
function take(found) {
  const files = useful(found);
  const adding = gathered.size > 0;
  for (const entry of files) gathered.set(entry.path, entry);
  const tops = new Set([...gathered.keys()].map((path) => path.split("/")[0]));
  const isOneVoice = tops.size === 1 && files.some(isAudio) && files.filter(isAudio).every(({ path }) => /^[^/]+\/((wav|orig)\/)?[^/]+$/i.test(path));
  if (!adding && !isOneVoice) return upload();
  held.querySelector("p").textContent = `Ready: ${[...tops].join(", ")}. Add any other folders, and then upload.`;
  held.hidden = false;
  refusal.hidden = true;
}

function show(stage, done, total) {
  const [heading, bar, detail] = busy.children;
  const amount = (n) => (stage === "Sending" ? (n / 1e6).toFixed(1) : n.toLocaleString("en"));
  if (heading.textContent !== stage) heading.textContent = stage;
  bar.value = total ? done / total : 0;
  detail.textContent = total ? `${amount(done)} of ${amount(total)} ${stage === "Sending" ? "MB" : "files"}` : "Keep this page open.";
}

function clear() {
  gathered.clear();
  held.hidden = true;
}

function refuse(error) {
  refusal.textContent = error.message;
  refusal.hidden = false;
}

async function upload() {
  const files = [...gathered.values()];
  clear();
  const { signal } = (running = new AbortController());
  choose.hidden = refusal.hidden = true;
  busy.hidden = false;
  try {
    const page = await send(files, { begin: zone.dataset.begin, terms, signal, show });
    running = null;
    location.assign(page);
  } catch (error) {
    if (!signal.aborted) refuse(error);
    running = null;
    rest();
  }
}

function rest() {
  choose.hidden = false;
  busy.hidden = true;
}

async function filesIn(entry) {
  if (isHidden(entry.name)) return [];
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
  const reader = entry.createReader();
  const found = [];
  // A folder is read about a hundred entries at a time.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    found.push(...(await Promise.all(batch.map(filesIn))));
  }
  return found.flat();
}

zone.addEventListener("change", ({ target }) => {
  const files = [...target.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
  target.value = "";
  take(files);
});
held.querySelector("[data-send]").addEventListener("click", upload);
held.querySelector("[data-clear]").addEventListener("click", clear);
busy.querySelector("button").addEventListener("click", () => running?.abort());
addEventListener("beforeunload", (event) => running && event.preventDefault());
addEventListener("pageshow", ({ persisted }) => persisted && rest());

// A file that is dropped on another form's own field is that form's.
const isOurs = ({ dataTransfer, target }) => dataTransfer.types.includes("Files") && !target.matches?.("input[type=file]");

document.addEventListener("dragover", (event) => {
  if (!isOurs(event)) return;
  event.preventDefault();
  zone.classList.toggle("over", !running);
});
document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || zone.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  zone.classList.remove("over");
  if (!isOurs(event)) return;
  event.preventDefault();
  if (running) return;
  const reading = [...event.dataTransfer.items].filter(({ kind }) => kind === "file").map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesIn(entry) : [{ path: file.name, file }];
  });
  const unreadable = () => refuse(new Error("A folder cannot be read. Choose it with the button, or zip it."));
  await Promise.all(reading).then((found) => running || take(found.flat()), unreadable);
});
