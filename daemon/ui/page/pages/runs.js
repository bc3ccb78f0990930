import { get } from "../lib/api.js";
import { h, valueOf } from "../lib/dom.js";
import { flowsNamed, listFlows, onlyFlow, tellingOrigin } from "../lib/projects.js";
import { go, href, hrefWith } from "../lib/route.js";
import { command, empty, filterBar, heading, pager } from "../parts/basics.js";
import { select } from "../parts/fields.js";
import { projectChoice } from "../parts/projects.js";
import { runTable } from "../parts/run-table.js";

const STATUSES = {
  All: "",
  Running: "PENDING,RUNNING",
  Waiting: "PAUSED,WAITING_APPROVAL",
  Succeeded: "SUCCEEDED",
  Failed: "FAILED",
  Cancelled: "CANCELLED",
};

/** @param {FlowId | undefined} flow */
const narrowedTo = (flow) =>
  hrefWith({ ...(flow ? onlyFlow(flow) : { flow: null, project: null }), before: null });

/**
 * @param {FlowSummary[]} flows
 * @param {Route["query"]} query
 */
function flowFilter(flows, { flow: name, project }) {
  const choices = flows.map((flow) => ({
    flow: /** @type {FlowId} */ (flow),
    origin: tellingOrigin(flow, flows),
  }));
  const fitting = flowsNamed(flows, name).filter(
    (flow) => project === undefined || project === (flow.project ?? ""),
  );
  // A deleted flow is not listed, and still has its runs.
  const chosen = fitting.length === 1 ? fitting[0] : { name, project: project ?? null };
  if (name && fitting.length !== 1) choices.push({ flow: chosen, origin: project });
  const options = choices.map(({ flow, origin }) => [
    narrowedTo(flow),
    origin ? `${flow.name} (${origin})` : flow.name,
  ]);
  return select(
    [[narrowedTo(undefined), "All flows"], ...options],
    narrowedTo(name ? chosen : undefined),
    {
      "aria-label": "Filter by flow",
      onchange: (/** @type {Event} */ event) => go(valueOf(event)),
    },
  );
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
    const { flow, project, status, before, parent } = query;
    const flows = await listFlows();
    const namesakes = flowsNamed(flows, flow);
    if (project === undefined && namesakes.length > 1) {
      return () => [heading("Runs", null), projectChoice(namesakes, narrowedTo)];
    }
    /** @type {RunList} */
    const { runs, next } = await get(["runs"], {
      flow,
      project,
      status,
      before,
      parent,
      limit: 50,
      brief: "true",
    });
    return () => [
      heading(
        "Runs",
        parent ? `The children of ${parent}` : "Newest first, as they happen.",
        flowFilter(flows, query),
        filterBar(query, "status", STATUSES),
      ),
      h("div.card", {}, runs.length ? runTable(runs, flows) : noRuns(query)),
      pager(before, next),
    ];
  },
});
