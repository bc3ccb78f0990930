import { h } from "../lib/dom.js";
import { elapsed } from "../lib/format.js";
import { tellingOriginOfRun } from "../lib/projects.js";
import { href } from "../lib/route.js";
import { table, when } from "./basics.js";
import { originLine } from "./projects.js";
import { statusBadge, statusOfRun } from "./status.js";

/**
 * @param {RunSummary} run
 * @param {string | null} origin
 * @param {boolean} retried
 */
function cellsOf(run, origin, retried) {
  const link = h("a.name.whole-row", { href: href(["runs", run.id]), "data-row": true }, run.flow);
  const cause = run.status === "FAILED" && run.error;
  return [
    statusBadge(statusOfRun(run)),
    [
      link,
      h("span.muted", {}, ` v${run.version}`),
      originLine(origin),
      cause && h("p.detail", {}, cause.step && `${cause.step}: `, cause.message.slice(0, 300)),
    ],
    h("span.id", {}, run.id),
    [h("span.chip", {}, run.trigger), retried && [" ", h("span.chip", {}, "retried")]],
    when(run.created_at),
    elapsed(run),
  ];
}

/**
 * @param {RunSummary[]} runs
 * @param {FlowSummary[]} flows Those that the runs are to be told apart from.
 */
export const runTable = (runs, flows) =>
  table(
    "runs",
    ["Status", "Flow", "Run", "Started by", "Created", "Duration"],
    runs.map((run) => ({
      key: run.id,
      cells: cellsOf(
        run,
        tellingOriginOfRun(run, runs, flows),
        runs.some(({ retry_of }) => retry_of === run.id),
      ),
    })),
  );
