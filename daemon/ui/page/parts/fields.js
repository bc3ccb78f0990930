import { ApiError, parseJson } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";

/** @import { Action } from "../lib/action.js" */

/**
 * A labelled control, marked where the last action's error names it.
 * @param {Action} action
 * @param {object} about
 * @param {string} about.name
 * @param {View} about.label
 * @param {View} [about.hint]
 * @param {string} [about.scope] Keeps the ids of several forms apart.
 * @param {string} [about.reportedAs] What the daemon calls it, if not `name`.
 * @param {Tag} control
 */
export function field(action, { name, label, hint, scope = "field", reportedAs = name }, control) {
  const id = `${scope}-${encodeURIComponent(name)}`;
  const problems = new Map(Object.entries(action.error?.body.fields ?? {}));
  const problem = problems.get(name) ?? problems.get(reportedAs);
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
