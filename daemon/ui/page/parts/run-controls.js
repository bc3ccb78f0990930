import { Action } from "../lib/action.js";
import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go, href } from "../lib/route.js";
import { redraw } from "../lib/updates.js";
import { actionButton } from "./fields.js";
import { icon } from "./icons.js";
import { notice, outcomeOf } from "./notices.js";

/** Cancel and retry. A cancel asks first, as a second one would also stop the `finally` steps. */
export class RunControls {
  #action = new Action();
  #asking = false;

  /** @param {boolean} asking */
  #ask(asking) {
    this.#asking = asking;
    redraw();
  }

  /** @param {Run} run */
  #cancel(run) {
    this.#ask(false);
    this.#action.run(async () => void (await send("POST", ["runs", run.id, "cancel"])));
  }

  /** @param {Run} run */
  #retry(run) {
    this.#action.run(async () =>
      go(href(["runs", (await send("POST", ["runs", run.id, "retry"])).id])),
    );
  }

  /** @param {Run} run */
  button(run) {
    if (!run.finished_at) {
      return actionButton(
        this.#action,
        "danger",
        { onclick: () => this.#ask(true) },
        icon("stop"),
        "Cancel run",
      );
    }
    if (run.status === "SUCCEEDED" || run.parent_id) return null;
    return actionButton(
      this.#action,
      "primary",
      { onclick: () => this.#retry(run) },
      icon("again"),
      "Retry",
    );
  }

  /** @param {Run} run */
  outcome(run) {
    if (!this.#asking || run.finished_at) return outcomeOf(this.#action);
    return notice(
      "warn",
      h(
        "div.inline",
        {},
        h(
          "p.grow",
          {},
          h("strong", {}, "Cancel this run? "),
          "Its commands are stopped, and its finally steps run.",
        ),
        h("button.button.danger", { onclick: () => this.#cancel(run) }, "Yes, cancel it"),
        h("button.button", { onclick: () => this.#ask(false) }, "Keep running"),
      ),
    );
  }
}
