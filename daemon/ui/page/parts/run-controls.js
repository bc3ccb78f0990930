import { Action } from "../lib/action.js";
import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go, href } from "../lib/route.js";
import { runLinks } from "./basics.js";
import { Confirmation } from "./confirmation.js";
import { actionButton } from "./fields.js";
import { icon } from "./icons.js";
import { notice, outcomeOf } from "./notices.js";

const CANCEL = {
  title: "Cancel this run?",
  detail: "Its commands are stopped, and its finally steps run.",
  yes: "Yes, cancel it",
  no: "Keep running",
};

const WITHDRAW = {
  title: "Take it out of the queue?",
  detail: "It then never runs.",
  yes: "Yes, cancel it",
  no: "Keep waiting",
};

const FORCE = {
  title: "Stop the clean-up too?",
  detail: "Its commands are killed at once. Its finally steps are killed or never run.",
  yes: "Yes, kill it",
  no: "Let it finish",
};

/** @param {Run["status"]} status */
const neverRan = (status) => status === "SUPERSEDED" || status === "REFUSED";

/** @param {Run} run */
function standing({ status, error, finished_at, cancel_requested, retried_by }) {
  if (status === "QUEUED") {
    const queue = h("a", { href: href(["waiting"]) }, "the queue");
    return notice("wait", h("p", {}, "This request waits in ", queue, ". It runs in its turn."));
  }
  if (neverRan(status)) return notice("warn", error?.message ?? "It never became a run.");
  if (retried_by?.length) return notice("idle", h("p", {}, "Retried as ", runLinks(retried_by)));
  if (finished_at || !cancel_requested) return null;
  const rest =
    cancel_requested === "forced"
      ? "Its commands are being killed, and no finally step will run."
      : "It ends once its commands have stopped and its finally steps have run.";
  return notice("warn", h("p", {}, h("strong", {}, "This run is being cancelled. "), rest));
}

/** Cancel and retry. */
export class RunControls {
  action = new Action();
  #confirmation = new Confirmation();
  /** What an open question is about. */
  #state = "";

  /** @param {Run} run */
  #cancelButton({ id, status, cancel_requested }) {
    // It is stated, or a cancel that crossed somebody else's would count as the second.
    const force = Boolean(cancel_requested);
    const cancel = async () => void (await send("POST", ["runs", id, "cancel"], { force }));
    const question = status === "QUEUED" ? WITHDRAW : force ? FORCE : CANCEL;
    const onclick = () => this.#confirmation.ask(question, () => this.action.run(cancel));
    const label = force ? "Force stop" : "Cancel run";
    return actionButton(this.action, "danger", { key: label, onclick }, icon("stop"), label);
  }

  /** @param {Run} run */
  #retryButton({ id, retried_by = [] }) {
    const again = retried_by.length > 0;
    const question = again && {
      title: "Retry it once more?",
      detail: [
        "It was retried as ",
        runLinks(retried_by),
        ". Steps that ran there would run again.",
      ],
      yes: "Yes, retry again",
      no: "Leave it",
    };
    const retry = async () => go(href(["runs", (await send("POST", ["runs", id, "retry"])).id]));
    const onclick = () => this.#confirmation.ask(question, () => this.action.run(retry));
    const [look, label] = again ? ["", "Retry again"] : ["primary", "Retry"];
    return actionButton(this.action, look, { key: label, onclick }, icon("again"), label);
  }

  /** @param {Run} run */
  button(run) {
    if (!run.finished_at) return run.cancel_requested !== "forced" && this.#cancelButton(run);
    return (
      run.status !== "SUCCEEDED" &&
      !neverRan(run.status) &&
      !run.parent_id &&
      this.#retryButton(run)
    );
  }

  /** @param {Run} run */
  notices(run) {
    const state = JSON.stringify([
      run.status === "QUEUED",
      run.finished_at,
      run.cancel_requested,
      run.retried_by,
    ]);
    if (state !== this.#state) this.#confirmation.withdraw();
    this.#state = state;
    return [this.#confirmation.view() ?? standing(run), outcomeOf(this.action)];
  }
}
