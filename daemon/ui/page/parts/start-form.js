import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go, href } from "../lib/route.js";
import { card } from "./basics.js";
import { actionButton, field, jsonField, select } from "./fields.js";
import { icon } from "./icons.js";
import { outcomeOf } from "./notices.js";

/** @import { Action } from "../lib/action.js" */

/** @param {unknown} value */
const asText = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** @param {DeclaredInput} input */
function controlFor(input) {
  const usual = asText(input.default);
  const choices = input.enum ?? (input.type === "boolean" && [true, false]);
  if (choices) {
    const blank = usual ? [] : [["", "Choose…"]];
    return select([...blank, ...choices.map((choice) => [asText(choice)])], usual);
  }
  if (input.type === "array" || input.type === "object") {
    return h("textarea", {
      rows: 2,
      placeholder: usual || (input.type === "array" ? "[ ]" : "{ }"),
    });
  }
  return h("input", { placeholder: usual });
}

/**
 * @param {Action} action
 * @param {Definition["inputs"]} inputs
 */
function fieldsFor(action, inputs) {
  if (!inputs) {
    const hint = "Optional. This flow declares no inputs, so it takes any JSON object.";
    return field(
      action,
      { name: "input", label: "Input", hint },
      h("textarea", { rows: 3, placeholder: "{ }" }),
    );
  }
  const required = (/** @type {[string, DeclaredInput]} */ [, input]) =>
    Number(input.required ?? 0);
  return Object.entries(inputs)
    .sort((a, b) => required(b) - required(a))
    .map(([name, input]) => {
      const kind = h("span.muted", {}, ` ${input.type}`, input.required && ", required");
      return field(
        action,
        { name, label: [name, kind], hint: input.description },
        controlFor(input),
      );
    });
}

/**
 * The daemon reads each text as its declared type, and gives an empty field its default.
 * @param {Flow} flow
 * @param {Record<string, string>} values
 */
async function start({ name, definition }, values) {
  const input = definition.inputs
    ? { input_text: Object.fromEntries(Object.entries(values).filter(([, text]) => text)) }
    : { input: jsonField(values, "input") };
  /** @type {Run} */
  const run = await send("POST", ["runs"], { flow: name, ...input });
  go(href(["runs", run.id]));
}

/**
 * @param {Action} action
 * @param {Flow} flow
 */
export const startForm = (action, flow) =>
  card(
    "Start a run",
    null,
    h(
      "form.stack.pad",
      { onsubmit: action.submit((values) => start(flow, values)) },
      fieldsFor(action, flow.definition.inputs),
      outcomeOf(action),
      h("div", {}, actionButton(action, "primary", {}, icon("play"), "Start run")),
    ),
  );
