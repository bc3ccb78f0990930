import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { inProject, isExec } from "../lib/projects.js";
import { go, href } from "../lib/route.js";
import { card, command } from "./basics.js";
import { actionButton, field, jsonField, select } from "./fields.js";
import { icon } from "./icons.js";
import { notice, outcomeOf } from "./notices.js";
import { filePath } from "./projects.js";
import { refuseMask, secretControl } from "./secrets.js";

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
      const kind = h(
        "span.muted",
        {},
        ` ${input.type}`,
        input.required && ", required",
        input.secret && ", secret",
      );
      return field(
        action,
        { name, label: [name, kind], hint: input.description },
        input.secret ? secretControl(action, name, input.type === "string") : controlFor(input),
      );
    });
}

/**
 * The daemon reads each text as its declared type, and gives an empty field its default.
 * @param {Flow} flow
 * @param {Record<string, string>} values
 */
async function start(flow, values) {
  const { definition } = flow;
  for (const [name, { secret }] of Object.entries(definition.inputs ?? {})) {
    if (secret) refuseMask(values, name);
  }

  const input = definition.inputs
    ? { input_text: Object.fromEntries(Object.entries(values).filter(([, text]) => text)) }
    : { input: jsonField(values, "input") };
  /** @type {Run} */
  const run = await send("POST", ["runs"], { flow: flow.name, ...inProject(flow), ...input });
  go(href(["runs", run.id]));
}

/** @param {FlowId} flow */
const execAdvice = ({ name }) =>
  h(
    "div.stack.pad",
    {},
    h(
      "p.muted",
      {},
      "This flow runs any command that it is given, so only flowctl exec starts it.",
    ),
    h("p", {}, command(`exec --name ${name.slice(name.indexOf(":") + 1)}`, "-- COMMAND")),
  );

/** @param {FlowSummary} flow */
const notApplied = (flow) =>
  notice(
    "warn",
    h("p", {}, "This flow was only run, from ", filePath(flow), "."),
    h(
      "p",
      {},
      `A run started here uses version ${flow.version} as it was stored, and not the file as it is now. `,
      "To store the file, give it to ",
      command("apply"),
      ".",
    ),
  );

/**
 * @param {Action} action
 * @param {Flow & FlowSummary} flow
 */
export function startForm(action, flow) {
  if (isExec(flow.name)) return card("Started from a shell", null, execAdvice(flow));
  return card(
    "Start a run",
    null,
    h(
      "form.stack.pad",
      { onsubmit: action.submit((values) => start(flow, values)) },
      !flow.applied && notApplied(flow),
      fieldsFor(action, flow.definition.inputs),
      outcomeOf(action),
      h("div", {}, actionButton(action, "primary", {}, icon("play"), "Start run")),
    ),
  );
}
