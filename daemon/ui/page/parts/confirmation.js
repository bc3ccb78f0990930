import { h } from "../lib/dom.js";
import { redraw } from "../lib/updates.js";
import { notice } from "./notices.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {View} [detail]
 * @property {string} yes
 * @property {string} no
 */

/** A question before an action that is hard to take back. */
export class Confirmation {
  /** @type {{question: Question, proceed: () => void} | null} */
  #open = null;

  /**
   * @param {Question | false} question False where there is no need to ask.
   * @param {() => void} proceed
   */
  ask(question, proceed) {
    if (!question) return proceed();
    this.#open = { question, proceed };
    redraw();
    const refusal = document.querySelector(".confirmation button:last-child");
    if (refusal instanceof HTMLElement) refusal.focus();
  }

  withdraw() {
    this.#open = null;
  }

  view() {
    if (!this.#open) return null;
    const { question, proceed } = this.#open;
    const close = () => {
      this.withdraw();
      redraw();
    };
    const accept = () => {
      close();
      proceed();
    };
    return notice(
      "warn",
      h(
        "div.inline.confirmation",
        { key: question.title },
        h("p.grow", {}, h("strong", {}, question.title), " ", question.detail),
        h("button.button.danger.acts", { type: "button", onclick: accept }, question.yes),
        h("button.button", { type: "button", onclick: close }, question.no),
      ),
    );
  }
}
