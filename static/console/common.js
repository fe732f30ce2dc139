// What every console page shares: requests, copy buttons, and parts that keep themselves current.

const TOKEN = "meta[name=csrf-token]";
const home = document.querySelector(".brand").href;
let token = document.querySelector(TOKEN).content;

function useToken(fresh) {
  token = fresh;
  for (const field of document.getElementsByName("csrf_token")) field.value = token;
}

// Signing in again in another tab changes the token, and must not cost this tab its work.
const tabs = new BroadcastChannel(home);
tabs.onmessage = ({ data }) => useToken(data);
tabs.postMessage(token);

async function renewToken() {
  const page = await fetch(home).then((reply) => reply.text());
  const stale = token;
  useToken(new DOMParser().parseFromString(page, "text/html").querySelector(TOKEN)?.content ?? stale);
  return token !== stale;
}

/** The JSON reply to a request, or an Error with the server's message. A plain object is sent as JSON. */
export async function request(url, { method = "POST", body: given, signal } = {}) {
  let body = given;
  const headers = { Accept: "application/json", "X-CSRFToken": token };
  if (body?.constructor === Object) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(url, { method, headers, body, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server cannot be reached. Check the connection, and try again.");
  });
  if (response.status === 400 && ((await renewToken()) || token !== headers["X-CSRFToken"])) {
    return request(url, { method, body: given, signal });
  }
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw Object.assign(new Error(reply.message ?? `The server answered ${response.status}.`), { status: response.status });
  }
  return reply;
}

// The second half of a double click would send a form twice, or press what the next page has in that place.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.form && button.type === "submit") event.preventDefault();
});

const back = document.querySelector("[data-back]");
back?.addEventListener("click", () => history.back());
if (back) back.hidden = history.length < 2;

// <button data-copy="id of a field">
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // The clipboard API exists only over HTTPS and on loopback.
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy");
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
});

// <div data-live="URL" data-every="ms"> takes the `html` of each reply, or reloads the page on `reload`.
for (const part of document.querySelectorAll("[data-live]")) {
  let shown;
  const refresh = async () => {
    if (!document.hidden) {
      const reply = await request(part.dataset.live, { method: "GET" }).catch(() => ({}));
      if (reply.reload) return location.reload();
      if (reply.html && reply.html !== shown && !part.contains(document.activeElement)) {
        part.innerHTML = shown = reply.html;
      }
    }
    setTimeout(refresh, part.dataset.every);
  };
  setTimeout(refresh, part.dataset.every);
}
