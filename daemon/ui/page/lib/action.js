import { ApiError, nullIfGone } from "./api.js";
import { loadLimits, refusingBudget } from "./limits.js";
import { redraw, reload } from "./updates.js";

/** Something that the user asked for, and how it went. A second click meanwhile does nothing. */
export class Action {
  busy = false;
  /** @type {ApiError | null} */
  error = null;
  /** @type {View} */
  result = null;
  /** @type {{limits: RunLimits, budget: Budget} | null} What refused it, as that stands now. */
  obstacle = null;

  /**
   * Call it at each load, to keep a refusal by this flow's limits up to date.
   * @param {FlowId | undefined} flow
   */
  async followRefusal(flow) {
    const { error, obstacle } = this;
    if (!flow || error?.body.code !== "run_limit") return;
    const now = await loadLimits(flow).catch(nullIfGone);
    if (!now || this.error !== error) return;
    const budget = obstacle
      ? now.budgets.find(({ key }) => key === obstacle.budget.key)
      : refusingBudget(error.body, now.budgets);
    this.obstacle = budget ? { limits: now.run_limits, budget } : null;
  }

  /** @param {() => Promise<View | void>} work Gives the notice of how it went. */
  async run(work) {
    if (this.busy) return;
    this.busy = true;
    this.error = this.result = this.obstacle = null;
    redraw();
    try {
      this.result = (await work()) ?? null;
    } catch (thrown) {
      this.error = ApiError.from(thrown);
    }
    this.busy = false;
    redraw();
    reload();
    const firstBad = document.querySelector("[aria-invalid=true]");
    if (this.error?.body.fields && firstBad instanceof HTMLElement) firstBad.focus();
  }

  /**
   * A form's handler, which gives `work` the fields and the button that was pressed.
   * @param {(values: Record<string, string>) => Promise<View | void>} work
   */
  submit(work) {
    return (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      const data = new FormData(/** @type {HTMLFormElement} */ (event.target), event.submitter);
      const values = Object.fromEntries([...data].map(([name, value]) => [name, String(value)]));
      this.run(() => work(values));
    };
  }
}
