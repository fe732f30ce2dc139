// Strings become text nodes, so nothing that a study says can run as markup.
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

// A button that `key` also presses. `keyName` is the key as the listener reads it.
export function button({ key, keyName = key, ...attributes }, ...children) {
  const hint = key && element("kbd", { "aria-hidden": "true" }, keyName);
  return element("button", { type: "button", "aria-keyshortcuts": key, ...attributes }, ...children, hint);
}

export function pressByKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // The top row's digits count wherever a layout puts other signs on them.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  const key = digit ?? (event.key === " " ? "Space" : event.key);
  if (["Space", "Enter"].includes(key) && document.activeElement.matches("button, a")) return;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}" i]`);
  if (!control) return;
  event.preventDefault();
  if (!event.repeat) control.click();
}

export function notify(text = "", { urgent = false, action } = {}) {
  const notice = document.getElementById("notice");
  notice.className = urgent ? "urgent" : "";
  notice.replaceChildren(...(text ? [element("span", {}, text), action].filter(Boolean) : []));
}
