import { ApiError, parseJson } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";

/** @import { Action } from "../lib/action.js" */

/**
 * A labelled control, marked where the last action's error names it.
 * @param {Action} action
 * @param {{name: string, label: View, hint?: View, scope?: string}} about `scope` keeps ids apart.
 * @param {Tag} control
 */
export function field(action, { name, label, hint, scope = "field" }, control) {
  const id = `${scope}-${encodeURIComponent(name)}`;
  const problem = new Map(Object.entries(action.error?.body.fields ?? {})).get(name);
  const props = {
    id,
    name,
    autocomplete: control.props.autocomplete ?? "off",
    spellcheck: "false",
    "aria-invalid": problem && "true",
    "aria-describedby": `${id}-about`,
  };
  return h(
    "div.field",
    { key: name },
    h("label", { for: id }, label),
    { ...control, props: { ...control.props, ...props } },
    h(
      "div",
      { id: `${id}-about` },
      problem && h("p.problem", {}, capitalized(problem)),
      hint && h("p.hint", {}, hint),
    ),
  );
}

/**
 * @param {string[][]} choices Each a value and its name.
 * @param {string} chosen
 * @param {Tag["props"]} [props]
 */
export const select = (choices, chosen, props) =>
  h(
    "select",
    { ".value": chosen, ...props },
    choices.map(([value, name = value]) => h("option", { key: value, value }, name)),
  );

/**
 * What the page itself finds wrong with a field.
 * @param {string} name
 * @param {string} message
 */
export const fieldError = (name, message) =>
  new ApiError(400, { code: "invalid", message, fields: { [name]: message } });

/**
 * The JSON in a field; undefined where it is empty.
 * @param {Record<string, string>} values
 * @param {string} name
 * @returns {unknown}
 */
export function jsonField(values, name) {
  try {
    return values[name].trim() ? parseJson(values[name]) : undefined;
  } catch {
    throw fieldError(name, 'This is not JSON. Write it like {"key": "value"}.');
  }
}

/**
 * It stays focusable while its action is under way, which a disabled one would not.
 * @param {Action} action
 * @param {string} look
 * @param {Tag["props"]} props
 * @param {View[]} label
 */
export const actionButton = (action, look, props, ...label) =>
  h("button.button.acts", { class: look, "aria-disabled": action.busy && "true", ...props }, label);

/**
 * By its second click, a list may have moved another run's button under the pointer.
 * @param {MouseEvent} event
 */
export function ignoreDoubleClick(event) {
  if (event.detail < 2 || !(event.target instanceof Element && event.target.closest(".acts")))
    return;
  event.preventDefault();
  event.stopPropagation();
}
