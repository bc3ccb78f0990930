import { Action } from "../lib/action.js";
import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized, counted, elapsed, localTime } from "../lib/format.js";
import { stepLabel } from "../lib/steps.js";
import { command, dotted, when } from "./basics.js";
import { decisionOf, questionOf } from "./decision.js";
import { actionButton, field, fieldError, jsonField } from "./fields.js";
import { InputFields } from "./input-fields.js";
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
 * @param {unknown} payload
 */
async function sendSignal(step, values, payload) {
  const address = { ...step.waiting };
  for (const part of hiddenParts(step)) {
    if (!values[part]) throw fieldError(part, "is required");
    refuseMask(values, part);
    address[part] = values[part];
  }
  const { matched, kept } = await send("POST", ["signals"], {
    name: address.signal,
    correlation: address.correlation,
    payload,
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
 * @param {View} typed The fields of its `inputs`, if it has any.
 */
function signalControls(action, step, typed) {
  const scope = `step${step.id}`;
  const hint = "In full: it holds a secret.";
  return [
    hiddenParts(step).map((name) =>
      field(action, { name, label: capitalized(name), hint, scope }, secretControl(action, name)),
    ),
    typed ??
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
 * @param {View} typed
 */
const approvalControls = (action, step, typed) => [
  typed,
  field(
    action,
    { name: "comment", label: "Comment", scope: `step${step.id}` },
    h("textarea", { rows: 1, placeholder: "Optional" }),
  ),
  actionButton(action, "primary", { name: "verb", value: "approve" }, "Approve"),
  actionButton(action, "danger", { name: "verb", value: "reject" }, "Reject"),
];

/**
 * In a one-line field, Enter would press the form's first button, which is Approve.
 * @param {KeyboardEvent} event
 */
function ignoreEnter(event) {
  if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
}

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
    const inputs = /** @type {Definition["inputs"]} */ (step.waiting?.inputs);
    this.inputs = Object.keys(inputs ?? {}).length ? inputs : undefined;
    this.fields = new InputFields(this.id, "input.");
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
  async #answer(values) {
    const { step, inputs, fields } = this;
    const { verb, comment } = values;
    if (!this.isApproval) {
      return sendSignal(
        step,
        values,
        inputs ? fields.typed(inputs, values) : jsonField(values, "payload"),
      );
    }
    const input_text = inputs && verb === "approve" ? fields.texts(inputs, values) : undefined;
    await send("POST", ["runs", step.run_id, verb], {
      question: step.waiting?.question,
      comment,
      input_text,
    });
  }

  #controls() {
    const action = this.#action;
    if (!this.#ending) {
      const controls = this.isApproval ? approvalControls : signalControls;
      return [
        h(
          "div.controls",
          {},
          controls(
            action,
            this.step,
            this.inputs && h("div.pair", {}, this.fields.view(action, this.inputs)),
          ),
        ),
        outcomeOf(action),
      ];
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
    const onsubmit = this.#action.submit((values) => this.#answer(values));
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
        onkeydown: isApproval ? ignoreEnter : undefined,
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
