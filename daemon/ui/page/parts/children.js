import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { card } from "./basics.js";
import { runTable } from "./run-table.js";

const MOST_CHILDREN = 25;

/**
 * The newest, and before them those that failed or wait, however old.
 * @param {Run} run
 * @returns {Promise<RunSummary[]>}
 */
export async function loadChildren({ id, steps }) {
  if (!steps.some((step) => step.child_run_id)) return [];
  const query = { parent: id, limit: MOST_CHILDREN, brief: "true" };
  /** @type {RunList[]} */
  const lists = await Promise.all(
    ["FAILED", "WAITING_APPROVAL,PAUSED", ""].map((status) => get(["runs"], { ...query, status })),
  );
  const byId = new Map(lists.flatMap(({ runs }) => runs).map((run) => [run.id, run]));
  return [...byId.values()].slice(0, MOST_CHILDREN);
}

/**
 * @param {Run} run
 * @param {RunSummary[]} children
 */
export function childList({ id, steps }, children) {
  const total = steps.flatMap(({ attempts }) => attempts).filter((one) => one.child_run_id).length;
  const more = total > children.length && [
    `${children.length} of ${total}, failures first`,
    h("a", { href: href(["runs"], { parent: id }) }, "All children"),
  ];
  return children.length > 0 && card("Children", more, runTable(children, []));
}
