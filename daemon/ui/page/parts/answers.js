import { Action } from "../lib/action.js";
import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { elapsed } from "../lib/format.js";
import { runLink, when } from "./basics.js";
import { actionButton, field, jsonField } from "./fields.js";
import { outcomeOf } from "./notices.js";
import { statusBadge, toneOf } from "./status.js";

/**
 * @param {Step} step
 * @param {Record<string, string>} values
 */
async function answer({ run_id, name, waiting }, values) {
  if (waiting?.signal === undefined) {
    await send("POST", ["runs", run_id, values.verb], { step: name, comment: values.comment });
    return h(
      "p",
      {},
      values.verb === "approve" ? "Approved " : "Rejected ",
      name,
      " of ",
      runLink(run_id),
    );
  }
  const signal = { name: waiting.signal, correlation: waiting.correlation };
  const { matched } = await send("POST", ["signals"], {
    ...signal,
    payload: jsonField(values, "payload"),
  });
  return `Sent ${signal.name}. Runs resumed: ${matched}.`;
}

/**
 * @param {Action} action
 * @param {string} scope
 */
const approvalControls = (action, scope) => [
  field(
    action,
    { name: "comment", label: "Comment", scope },
    h("textarea", { rows: 1, placeholder: "Optional" }),
  ),
  actionButton(action, "primary", { name: "verb", value: "approve" }, "Approve"),
  actionButton(action, "danger", { name: "verb", value: "reject" }, "Reject"),
];

/**
 * @param {Action} action
 * @param {string} scope
 */
const signalControls = (action, scope) => [
  field(
    action,
    { name: "payload", label: "Payload", scope },
    h("textarea.mono", { rows: 1, placeholder: "Optional JSON" }),
  ),
  actionButton(action, "primary", {}, "Send signal"),
];

/** @param {Step} step */
function question({ waiting, name, run_id }) {
  if (waiting?.signal === undefined) return waiting?.message || `Approve ${name}?`;
  const pair = waiting.correlation !== run_id && [" for ", h("code", {}, waiting.correlation)];
  return ["Waits for the signal ", h("code", {}, waiting.signal), pair];
}

/** The forms that approve, reject and signal the steps that wait on one page. */
export class Answers {
  /** @type {Map<number | null, Action>} */
  #actions = new Map();
  #latest = new Action();

  /**
   * @param {Step} step
   * @param {View} origin Where the step is from.
   */
  #form(step, origin) {
    const action = this.#actions.get(step.id) ?? new Action();
    this.#actions.set(step.id, action);
    const onsubmit = action.submit((values) => {
      this.#latest = action;
      return answer(step, values);
    });
    const controls = step.waiting?.signal === undefined ? approvalControls : signalControls;
    const deadline = step.waiting?.until && [" · times out ", when(step.waiting.until)];
    return h(
      "form.card.answer",
      { key: step.id, class: toneOf(step.status), onsubmit },
      h(
        "div",
        {},
        h("div.inline", {}, statusBadge(step.status), origin),
        h("p.question", {}, question(step)),
        h("p.muted", {}, `${step.name} · waiting for ${elapsed(step)}`, deadline),
      ),
      h("div.controls", {}, controls(action, `step${step.id}`)),
      outcomeOf(action),
    );
  }

  /**
   * @template {Step} S
   * @param {S[]} steps
   * @param {(step: S) => View} originOf
   */
  view(steps, originOf) {
    // An answered step leaves the list, also where somebody else was first. Its outcome stays.
    const gone = !steps.some((step) => this.#actions.get(step.id) === this.#latest);
    return [gone && outcomeOf(this.#latest), steps.map((step) => this.#form(step, originOf(step)))];
  }
}
