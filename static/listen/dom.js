// Strings become text nodes, so nothing that a study says can run as markup.
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

// A button that `key` also presses. `keyName` is the key as the listener reads it.
export function button({ key, keyName = key, ...attributes }, ...children) {
  const hint = keyName && element("kbd", { "aria-hidden": "true" }, keyName);
  return element("button", { type: "button", "aria-keyshortcuts": key, ...attributes }, ...children, hint);
}

export function heading(step, words) {
  const count = step.count && element("span", { class: "count" }, step.count, " ");
  return element("h1", { tabindex: -1 }, count, element("span", { id: "question" }, words));
}

export function pressByKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.body.matches(".no-keys")) return;
  // Go by a key's place where the layout puts no Latin letter or digit on it.
  const byPlace = /^(?:Digit|Key)(\w)$/.exec(event.code)?.[1];
  const key = /^[a-z0-9]$|^Enter$/i.test(event.key) ? event.key : (byPlace ?? event.code);
  const focused = document.activeElement;
  if (focused.matches("textarea, input:not([type=range])")) return;
  if (["Space", "Enter"].includes(key) && focused.matches("button, a")) return;
  const control = key && document.querySelector(`[aria-keyshortcuts~="${CSS.escape(key)}" i]`);
  if (!control) return;
  event.preventDefault();
  if (!event.repeat) control.click();
}

export function notify(text = "", { urgent = false, actions = [] } = {}) {
  const notice = document.getElementById("notice");
  const links = actions.map(([label, onclick]) => button({ class: "link", onclick }, label));
  notice.className = urgent ? "urgent" : "";
  notice.replaceChildren(...(text ? [element("span", {}, text), ...links] : []));
}
