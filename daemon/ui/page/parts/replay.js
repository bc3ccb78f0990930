import { Action } from "../lib/action.js";
import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { runLink, runLinks } from "./basics.js";
import { Confirmation } from "./confirmation.js";
import { actionButton } from "./fields.js";
import { notice, outcomeOf } from "./notices.js";

/** @param {number} id */
async function replay(id) {
  /** @type {Delivery} */
  const { run_id, message } = await send("POST", ["deliveries", id, "replay"]);
  if (!run_id) return notice("warn", `Replayed delivery ${id}, and no run began. ${message}`);
  return notice("good", h("p", {}, `Replayed delivery ${id}: `, runLink(run_id)));
}

/** @param {Delivery} delivery */
export const replayedAs = ({ other_run_ids = [], replay_of }) =>
  other_run_ids.length > 0 &&
  h("p.detail", {}, replay_of ? "Also ran as " : "Replayed as ", runLinks(other_run_ids));

/** The Replay buttons of a page. One asks first, if the delivery has had a run. */
export class Replays {
  action = new Action();
  #confirmation = new Confirmation();
  /** @type {Delivery | undefined} The one that was last replayed. */
  latest;

  /**
   * @param {Delivery} delivery
   * @param {string} look
   */
  button(delivery, look) {
    const { id, run_id, other_run_ids = [] } = delivery;
    const runs = [...(run_id ? [run_id] : []), ...other_run_ids];
    const question = runs.length > 0 && {
      title: `Run delivery ${id} again?`,
      detail: ["It has already started ", runLinks(runs), "."],
      yes: "Yes, run it again",
      no: "Leave it",
    };
    const proceed = () => {
      this.latest = delivery;
      this.action.run(() => replay(id));
    };
    const onclick = () => this.#confirmation.ask(question, proceed);
    return actionButton(this.action, look, { onclick }, question ? "Replay again" : "Replay");
  }

  outcome() {
    return this.#confirmation.view() ?? outcomeOf(this.action);
  }
}
