import { h } from "../lib/dom.js";
import { elapsed } from "../lib/format.js";
import { href } from "../lib/route.js";
import { table, when } from "./basics.js";
import { statusBadge } from "./status.js";

/** @param {RunSummary} run */
function cellsOf(run) {
  const link = h("a.name.whole-row", { href: href(["runs", run.id]), "data-row": true }, run.flow);
  const cause = run.status === "FAILED" && run.error;
  return [
    statusBadge(run.status),
    [
      link,
      h("span.muted", {}, ` v${run.version}`),
      cause && h("p.detail", {}, cause.step && `${cause.step}: `, cause.message.slice(0, 200)),
    ],
    h("span.id", {}, run.id),
    h("span.chip", {}, run.trigger),
    when(run.created_at),
    elapsed(run),
  ];
}

/** @param {RunSummary[]} runs */
export const runTable = (runs) =>
  table(
    "runs",
    ["Status", "Flow", "Run", "Started by", "Created", "Duration"],
    runs.map((run) => ({ key: run.id, cells: cellsOf(run) })),
  );
