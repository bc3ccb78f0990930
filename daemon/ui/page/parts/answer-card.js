import { Action } from "../lib/action.js";
import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized, counted, elapsed, localTime } from "../lib/format.js";
import { stepLabel } from "../lib/steps.js";
import { command, dotted, when } from "./basics.js";
import { decisionOf, questionOf } from "./decision.js";
import { actionButton, field, fieldError, jsonField } from "./fields.js";
import { notice, outcomeOf } from "./notices.js";
import { MASK, refuseMask, secretControl } from "./secrets.js";
import { awaitsAnswer, statusBadge, toneOf } from "./status.js";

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
  const { matched, kept } = await send("POST", ["signals"], {
    name: address.signal,
    correlation: address.correlation,
    payload: jsonField(values, "payload"),
  });
  if (matched) return notice("good", `The signal resumed ${counted(matched, "run")}.`);
  const outlook = kept
    ? "It is kept, and a run that pauses for it later may take it."
    : "It was dropped.";
  return notice("warn", `The signal resumed no run: none waits for it. ${outlook}`);
}

/**
 * @param {Action} action
 * @param {Step} step
 */
function signalControls(action, step) {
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
    actionButton(action, "primary", {}, "Send signal"),
  ];
}

/**
 * @param {Action} action
 * @param {Step} step
 */
const approvalControls = (action, step) => [
  field(
    action,
    { name: "comment", label: "Comment", scope: `step${step.id}` },
    h("textarea", { rows: 1, placeholder: "Optional" }),
  ),
  actionButton(action, "primary", { name: "verb", value: "approve" }, "Approve"),
  actionButton(action, "danger", { name: "verb", value: "reject" }, "Reject"),
];

/** @param {Step} step */
function signalWanted({ waiting, run_id }) {
  const pair = waiting?.correlation !== run_id && [" for ", h("code", {}, waiting?.correlation)];
  return ["Waits for the signal ", h("code", {}, waiting?.signal), pair];
}

/**
 * How a pause ended.
 * @param {Step} step
 */
const resumption = ({ status, error, finished_at }) =>
  error?.message ??
  `${status === "SUCCEEDED" ? "Resumed" : "Cancelled"} on ${localTime(finished_at ?? "")}.`;

/** The form for one step that waits. Once that has ended, it says how, and keeps its size. */
export class AnswerCard {
  #action = new Action();
  /** @type {{step: Step | undefined, height: number | undefined} | null} */
  #ending = null;

  /**
   * @param {Step} step While it waits.
   * @param {Omit<Run, "steps">} run
   */
  constructor(step, run) {
    this.step = step;
    this.run = run;
    this.id = `answer-${step.id}`;
    this.isApproval = step.waiting?.signal === undefined;
  }

  get isOpen() {
    return !this.#ending;
  }

  /** @param {Step | undefined} step As it is now, unless its run has been pruned. */
  update(step) {
    if (this.#ending || (step && awaitsAnswer(step))) return;
    const height = document.getElementById(this.id)?.getBoundingClientRect().height;
    this.#ending = { step, height };
  }

  /** @param {Record<string, string>} values */
  async #decide({ verb, comment }) {
    const { run_id, waiting } = this.step;
    await send("POST", ["runs", run_id, verb], { question: waiting?.question, comment });
  }

  #controls() {
    const action = this.#action;
    if (!this.#ending) {
      const controls = this.isApproval ? approvalControls : signalControls;
      return [h("div.controls", {}, controls(action, this.step)), outcomeOf(action)];
    }
    const { step } = this.#ending;
    const how = step && (this.isApproval ? decisionOf(step) : resumption(step));
    const late = action.error?.status === 409;
    return h(
      "div.ending",
      { role: "status" },
      h("p", {}, how ?? "Its run has been pruned."),
      late ? notice("warn", "Your answer came too late, and changed nothing.") : outcomeOf(action),
    );
  }

  /**
   * @param {View} origin Where the step is from.
   * @param {View} context What else helps to answer.
   */
  view(origin, context) {
    const { step, isApproval, isOpen } = this;
    const { run_id, waiting } = step;
    const status = isOpen ? step.status : (this.#ending?.step?.status ?? "CANCELLED");
    const height = this.#ending?.height;
    const onsubmit = this.#action.submit((values) =>
      isApproval ? this.#decide(values) : sendSignal(step, values),
    );
    const about = dotted(
      stepLabel(step),
      isOpen && `waiting for ${elapsed(step)}`,
      isOpen && waiting?.until && ["times out ", when(waiting.until)],
    );
    const inShell = isOpen && isApproval && `approve ${run_id} --question ${waiting?.question}`;
    const look = `${toneOf(status)} ${isOpen ? "open" : "ended"}`;
    return h(
      "form.card.answer",
      {
        key: this.id,
        id: this.id,
        class: look,
        style: { height: height ? `${height}px` : "" },
        onsubmit,
      },
      h(
        "div",
        {},
        h("div.inline", {}, statusBadge(status), origin),
        h("p.question", {}, isApproval ? questionOf(step) : signalWanted(step)),
        h("p.muted", {}, about),
        context,
        inShell && h("p.in-shell", {}, command(inShell)),
      ),
      this.#controls(),
    );
  }
}
