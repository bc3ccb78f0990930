import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { listFlows } from "../lib/projects.js";
import { Answers } from "../parts/answers.js";
import { empty, heading, pager } from "../parts/basics.js";
import { drainNotice, loadDrains } from "../parts/drains.js";
import { leasesCard } from "../parts/leases.js";
import { poolsCard } from "../parts/pools.js";
import { loadQueue, queueCard } from "../parts/queue.js";

const NOTHING = empty(
  "Nothing is waiting for an answer",
  "A run shows here when it reaches an ",
  h("code", {}, "approval"),
  " or ",
  h("code", {}, "pause"),
  " step.",
);

/** @returns {Page} */
export function waitingPage() {
  let answers = new Answers();
  /** @type {string | undefined} */
  let shownPage;
  return {
    title: "Waiting",
    noteChange(runs) {
      answers.noteChange(runs);
      return true;
    },
    async load({ before }) {
      if (before !== shownPage) [answers, shownPage] = [new Answers(), before];
      const cards = answers;
      const [queue, { pools }, { leases }, flows, drains] = await Promise.all([
        loadQueue(),
        get(["pools"]),
        get(["leases"]),
        listFlows(),
        loadDrains(),
        cards.load({ before }),
      ]);
      return () => [
        heading(
          "Waiting",
          "Approvals and pauses, and below them any drain, the queue, pools and leases.",
        ),
        cards.view(),
        cards.isEmpty && h("div.card", {}, NOTHING),
        pager(before, cards.next),
        // Below the cards, where their growth moves no button.
        drains.map(drainNotice),
        queueCard(queue, flows),
        poolsCard(pools),
        leasesCard(leases),
      ];
    },
  };
}
