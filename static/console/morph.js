// Brings part of the page up to date in place, so that focus, open folds and a click under way survive.

const KEPT = new Set(["open", "aria-invalid"]);

export function morph(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  children(element, template.content);
}

function children(old, fresh) {
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  wanted.forEach((node, index) => {
    const here = old.childNodes[index];
    const same = (other) => other?.nodeName === node.nodeName && other.id === node.id;
    const match = node.id ? [...old.children].find(same) : same(here) && here;
    if (!match) return void old.insertBefore(node, here ?? null);
    // What stands before the match goes, since moving the match would take the focus from it.
    while (old.childNodes[index] !== match) old.childNodes[index].remove();
    update(match, node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

function update(old, fresh) {
  if (!(old instanceof Element)) return void (old.nodeValue = fresh.nodeValue);
  const { value, checked } = fresh;
  for (const { name } of [...old.attributes]) if (!KEPT.has(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  children(old, fresh);
  if (old.type === "checkbox") old.checked = checked;
  else if (old.matches("input, select, textarea") && old.value !== value) old.value = value;
}
