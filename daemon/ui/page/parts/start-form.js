import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { flowHref, inProject, isExec } from "../lib/projects.js";
import { go, href } from "../lib/route.js";
import { card, command } from "./basics.js";
import { actionButton, field, jsonField } from "./fields.js";
import { icon } from "./icons.js";
import { InputFields } from "./input-fields.js";
import { notice, outcomeOf } from "./notices.js";
import { filePath } from "./projects.js";

/** @import { Action } from "../lib/action.js" */

/** @param {Action} action */
function freeInput(action) {
  const hint = "Optional. This flow declares no inputs, so it takes any JSON object.";
  const control = h("textarea", { rows: 3, placeholder: "{ }" });
  return field(action, { name: "input", label: "Input", hint }, control);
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
 * @param {FlowSummary} flow
 * @param {number} from
 */
const newVersion = (flow, from) =>
  notice(
    "warn",
    h(
      "p",
      {},
      `Version ${flow.version} has replaced version ${from}, and is the one that starts. `,
      "The values in this form were kept. ",
      h("a", { href: flowHref(flow, "versions", { from, to: flow.version }) }, "See what changed"),
    ),
  );

export class StartForm {
  #fields = new InputFields("input");
  /** @type {number | undefined} */
  #firstVersion;

  /**
   * @param {Flow} flow
   * @param {Record<string, string>} values
   */
  async #start(flow, values) {
    const { inputs } = flow.definition;
    const input = inputs
      ? { input_text: this.#fields.texts(inputs, values) }
      : { input: jsonField(values, "input") };
    const { id } = await send("POST", ["runs"], { flow: flow.name, ...inProject(flow), ...input });
    go(href(["runs", id]));
  }

  /**
   * @param {Action} action
   * @param {Flow & FlowSummary} flow
   */
  view(action, flow) {
    if (isExec(flow.name)) return card("Started from a shell", null, execAdvice(flow));
    const first = (this.#firstVersion ??= flow.version);
    const { inputs } = flow.definition;
    return card(
      "Start a run",
      null,
      h(
        "form.stack.pad",
        { onsubmit: action.submit((values) => this.#start(flow, values)) },
        !flow.applied && notApplied(flow),
        inputs ? this.#fields.view(action, inputs) : freeInput(action),
        first !== flow.version && newVersion(flow, first),
        h("div", {}, actionButton(action, "primary", {}, icon("play"), "Start run")),
        outcomeOf(action),
      ),
    );
  }
}
