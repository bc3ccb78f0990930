import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { flowOfRun, listFlows, tellingOriginOfRun } from "../lib/projects.js";
import { Answers } from "../parts/answers.js";
import { empty, heading, pager, runLink } from "../parts/basics.js";
import { flowLink, originLine } from "../parts/projects.js";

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
  /** @type {Map<string, RunSummary>} */
  let known = new Map();

  /**
   * A step names only its flow. Its run has the project, and is fetched once.
   * @param {Step[]} steps
   * @returns {Promise<RunSummary[]>}
   */
  async function runsOf(steps) {
    const ids = [...new Set(steps.map((step) => step.run_id))];
    const runs = await Promise.all(ids.map((id) => known.get(id) ?? get(["runs", id])));
    known = new Map(runs.map((run) => [run.id, run]));
    return runs;
  }

  return {
    title: "Waiting",
    async load({ before }) {
      /** @type {WaitingList} */
      const { steps, next } = await get(["waiting"], { before, limit: 50 });
      // A new one goes below, so that it moves no button that is about to be pressed.
      steps.reverse();
      const [runs, flows] = await Promise.all([runsOf(steps), listFlows()]);
      const originOf = (/** @type {Step} */ step) =>
        runs
          .filter(({ id }) => id === step.run_id)
          .map((run) => [
            flowLink(flowOfRun(run, flows)),
            runLink(run.id, { "data-row": true }),
            originLine(tellingOriginOfRun(run, runs, flows)),
          ]);
      return () => [
        heading("Waiting", "Approvals and pauses. Each holds its run's slot until it is answered."),
        answers.view(steps, originOf),
        !steps.length && h("div.card", {}, NOTHING),
        pager(before, next),
      ];
    },
  };
}
