import { ApiError } from "./api.js";
import { redraw, reload } from "./updates.js";

/** Something that the user asked for, and how it went. A second click meanwhile does nothing. */
export class Action {
  busy = false;
  /** @type {ApiError | null} */
  error = null;
  /** @type {View} */
  result = null;

  /** @param {() => Promise<View | void>} work Gives what to say of its success. */
  async run(work) {
    if (this.busy) return;
    this.busy = true;
    this.error = this.result = null;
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
