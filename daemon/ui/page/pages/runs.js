import { get } from "../lib/api.js";
import { h, valueOf } from "../lib/dom.js";
import { go, href, hrefWith } from "../lib/route.js";
import { command, empty, filterBar, heading, pager } from "../parts/basics.js";
import { select } from "../parts/fields.js";
import { runTable } from "../parts/run-table.js";

const STATUSES = {
  All: "",
  Running: "PENDING,RUNNING",
  Waiting: "PAUSED,WAITING_APPROVAL",
  Succeeded: "SUCCEEDED",
  Failed: "FAILED",
  Cancelled: "CANCELLED",
};

/**
 * @param {FlowSummary[]} flows
 * @param {string} chosen
 */
function flowFilter(flows, chosen = "") {
  const names = new Set([...flows.map((flow) => flow.name), chosen].filter(Boolean));
  return select([["", "All flows"], ...[...names].map((name) => [name])], chosen, {
    "aria-label": "Filter by flow",
    onchange: (/** @type {Event} */ event) => go(hrefWith({ flow: valueOf(event), before: null })),
  });
}

/** @param {Route["query"]} query */
function noRuns({ flow, status, before, parent }) {
  if (flow || status || before || parent) {
    return empty("No run matches", h("a", { href: href(["runs"]) }, "Show all runs"));
  }
  return empty(
    "No runs yet",
    "Start one with ",
    command("run flow.yaml"),
    ", and it appears here.",
  );
}

/** @returns {Page} */
export const runsPage = () => ({
  title: "Runs",
  async load(query) {
    const { flow, status, before, parent } = query;
    /** @type {[RunList, {flows: FlowSummary[]}]} */
    const [{ runs, next }, { flows }] = await Promise.all([
      get(["runs"], { flow, status, before, parent, limit: 50, brief: "true" }),
      get(["flows"]),
    ]);
    return () => [
      heading(
        "Runs",
        parent ? `The children of ${parent}` : "Newest first, as they happen.",
        flowFilter(flows, flow),
        filterBar(query, "status", STATUSES),
      ),
      h("div.card", {}, runs.length ? runTable(runs) : noRuns(query)),
      pager(before, next),
    ];
  },
});
