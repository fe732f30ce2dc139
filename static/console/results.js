// Fills in the figures as a worker makes them, and says when they go out of date.

const WORKING_MS = 400;
const IDLE_MS = 5000;
const clock = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });
const standing = () => document.getElementById("standing").dataset;

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
}

/** What the reader has opened, typed or focused survives the change. */
function replace(part, fresh) {
  const opened = new Set([...part.querySelectorAll("details[open] > summary")].map((title) => title.textContent));
  for (const title of fresh.querySelectorAll("summary")) title.parentElement.open = opened.has(title.textContent);
  const focused = part.contains(document.activeElement) && document.activeElement;
  for (const form of part.querySelectorAll("form")) fresh.querySelector("form")?.replaceWith(form);
  part.replaceWith(fresh);
  if (focused?.isConnected) focused.focus();
}

async function look() {
  const url = new URL(location);
  url.searchParams.set("watching", standing().version);
  const response = await fetch(url);
  // The study or the listener is gone, or the experimenter is signed out.
  if (response.status === 404 || response.redirected) return location.reload();
  if (response.status !== 200) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("main > [data-version]")) {
    const fresh = page.getElementById(part.id);
    if (fresh.dataset.version !== part.dataset.version) replace(part, fresh);
  }
  showLocalTimes();
}

function watch() {
  setTimeout(async () => {
    if (!document.hidden) await look().catch(() => {}); // the next look tries again
    watch();
  }, "working" in standing() ? WORKING_MS : IDLE_MS);
}

showLocalTimes();
watch();
