import { Action } from "../lib/action.js";
import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized, elapsed } from "../lib/format.js";
import { redraw } from "../lib/updates.js";
import { command, runLink, when } from "./basics.js";
import { actionButton, field, fieldError, jsonField } from "./fields.js";
import { outcomeOf } from "./notices.js";
import { MASK, refuseMask, secretControl } from "./secrets.js";
import { statusBadge, toneOf } from "./status.js";

/** Long enough for a click that was meant for the question before. */
const SETTLING_MS = 1000;

/**
 * @param {Step} step
 * @param {Record<string, string>} values
 */
async function decide({ run_id, name, waiting }, { verb, comment }) {
  /** @type {{answered: {message: string}}} */
  const { answered } = await send("POST", ["runs", run_id, verb], {
    question: waiting?.question,
    comment,
  });
  return [
    h("p", {}, verb === "approve" ? "Approved " : "Rejected ", name, " of ", runLink(run_id)),
    answered.message && h("p.message.muted", {}, answered.message),
  ];
}

/**
 * The parts of a pause's address that hold a secret. The page has only their masks.
 * @param {Step} step
 */
const hiddenParts = ({ waiting }) =>
  /** @type {const} */ (["signal", "correlation"]).filter((part) =>
    waiting?.[part]?.includes(MASK),
  );

/**
 * @param {Step} step
 * @param {Record<string, string>} values
 */
async function sendSignal(step, values) {
  const address = { ...step.waiting };
  for (const part of hiddenParts(step)) {
    if (!values[part]) throw fieldError(part, "is required");
    refuseMask(values, part);
    address[part] = values[part];
  }
  const { matched } = await send("POST", ["signals"], {
    name: address.signal,
    correlation: address.correlation,
    payload: jsonField(values, "payload"),
  });
  return `Sent ${step.waiting?.signal}. Runs resumed: ${matched}.`;
}

/**
 * @param {Action} action
 * @param {Step} step
 * @param {Tag["props"]} props Of the buttons.
 */
const approvalControls = (action, step, props) => [
  field(
    action,
    { name: "comment", label: "Comment", scope: `step${step.id}` },
    h("textarea", { rows: 1, placeholder: "Optional" }),
  ),
  actionButton(action, "primary", { name: "verb", value: "approve", ...props }, "Approve"),
  actionButton(action, "danger", { name: "verb", value: "reject", ...props }, "Reject"),
];

/**
 * @param {Action} action
 * @param {Step} step
 * @param {Tag["props"]} props Of the button.
 */
function signalControls(action, step, props) {
  const scope = `step${step.id}`;
  const hint = "In full: it holds a secret.";
  return [
    hiddenParts(step).map((name) =>
      field(action, { name, label: capitalized(name), hint, scope }, secretControl(action, name)),
    ),
    field(
      action,
      { name: "payload", label: "Payload", scope },
      h("textarea.mono", { rows: 1, placeholder: "Optional JSON" }),
    ),
    actionButton(action, "primary", props, "Send signal"),
  ];
}

/** @param {Step} step */
const approveCommand = ({ run_id, waiting }) =>
  waiting?.question &&
  h("p.in-shell", {}, command(`approve ${run_id} --question ${waiting.question}`));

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
   * Which step was last shown at each place of the list, and whether it has only just come.
   * @type {{step: number | null, settling: boolean}[]}
   */
  #places = [];

  /**
   * When somebody else answers, another question may come under the pointer just before a click.
   * @param {Step} step
   * @param {number} index
   */
  #isSettling(step, index) {
    const before = this.#places[index];
    if (before?.step === step.id) return before.settling;
    const place = (this.#places[index] = { step: step.id, settling: Boolean(before) });
    const settle = () => {
      place.settling = false;
      redraw();
    };
    if (place.settling) setTimeout(settle, SETTLING_MS);
    return place.settling;
  }

  /**
   * @param {Step} step
   * @param {number} index
   * @param {View} origin Where the step is from.
   */
  #form(step, index, origin) {
    const action = this.#actions.get(step.id) ?? new Action();
    this.#actions.set(step.id, action);
    const isApproval = step.waiting?.signal === undefined;
    const [answer, controls] = isApproval
      ? [decide, approvalControls]
      : [sendSignal, signalControls];
    const submit = action.submit((values) => {
      this.#latest = action;
      return answer(step, values);
    });
    const settling = this.#isSettling(step, index);
    const onsubmit = settling ? (/** @type {Event} */ event) => event.preventDefault() : submit;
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
        approveCommand(step),
      ),
      h("div.controls", {}, controls(action, step, settling ? { "aria-disabled": "true" } : {})),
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
    return [
      gone && outcomeOf(this.#latest),
      steps.map((step, index) => this.#form(step, index, originOf(step))),
    ];
  }
}
