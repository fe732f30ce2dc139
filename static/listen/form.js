// Questions, checked by the browser's own form validation.
import { element } from "./dom.js";
import { primaryButton, textView } from "./pages.js";
import { texts } from "./study.js";

const MOST_CHARACTERS = 10_000;

function caption(tag, field, attributes) {
  const optional = !field.required && element("span", { class: "count" }, ` (${texts.optional})`);
  return element(tag, attributes, field.label, optional);
}

function typed(field) {
  const { name, required, min, max } = field;
  const common = { id: `field-${name}`, name, required };
  const input =
    field.type === "number"
      ? element("input", { ...common, type: "number", min, max, step: "any" })
      : element("textarea", { ...common, maxlength: MOST_CHARACTERS, rows: name === "comment" ? 5 : 2, dir: "auto" });
  return {
    node: element("div", { class: "field" }, caption("label", field, { for: input.id }), input),
    read() {
      if (!input.value.trim()) input.value = "";
      return input.value ? (input.valueAsNumber ?? input.value) : null;
    },
  };
}

function ticked(field) {
  const several = field.type === "choices";
  const inputs = field.choices.map(() =>
    element("input", { type: several ? "checkbox" : "radio", name: field.name, required: field.required && !several }),
  );
  const options = field.choices.map(({ label }, index) => element("label", { class: "option" }, inputs[index], label));
  return {
    node: element("fieldset", { class: "field" }, caption("legend", field, {}), options),
    read() {
      const values = field.choices.filter((_, index) => inputs[index].checked).map(({ value }) => value);
      if (several) inputs[0].setCustomValidity(field.required && !values.length ? texts.choose_one : "");
      return several ? values : (values[0] ?? null);
    },
  };
}

export function formView(step, answer) {
  const fields = step.fields.map((field) => (field.choices ? ticked : typed)(field));
  function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(fields.map(({ read }, index) => [step.fields[index].name, read()]));
    if (form.reportValidity()) answer(values);
  }
  const submit = primaryButton(step.button);
  submit.type = "submit";
  const form = element("form", { novalidate: true, autocomplete: "off", onsubmit }, fields.map(({ node }) => node), submit);
  return textView(step, form);
}
