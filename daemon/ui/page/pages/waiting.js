import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { Answers } from "../parts/answers.js";
import { empty, flowLink, heading, pager, runLink } from "../parts/basics.js";

const NOTHING = empty(
  "Nothing is waiting",
  "A run shows here when it reaches an ",
  h("code", {}, "approval"),
  " or ",
  h("code", {}, "pause"),
  " step.",
);

/** @returns {Page} */
export function waitingPage() {
  const answers = new Answers();
  return {
    title: "Waiting",
    async load({ before }) {
      /** @type {WaitingList} */
      const { steps, next } = await get(["waiting"], { before, limit: 50 });
      // A new one goes below, so that it moves no button that is about to be pressed.
      steps.reverse();
      return () => [
        heading("Waiting", "Approvals and pauses. Each holds its run's slot until it is answered."),
        answers.view(steps, (step) => [
          flowLink(step.flow),
          runLink(step.run_id, { "data-row": true }),
        ]),
        !steps.length && h("div.card", {}, NOTHING),
        pager(before, next),
      ];
    },
  };
}
