import { get } from "./api.js";
import { inProject } from "./projects.js";
import { reloadAt } from "./updates.js";

/**
 * The page loads again when a cooldown ends or a start leaves the window.
 * @param {FlowId} flow
 */
export async function loadLimits(flow) {
  /** @type {Limits} */
  const limits = await get(["flows", flow.name, "limits"], inProject(flow));
  for (const { allowed_at, window_slides_at } of limits.budgets) {
    reloadAt(allowed_at);
    reloadAt(window_slides_at);
  }
  return limits;
}

/**
 * @param {RunLimits} limits
 * @param {Budget} budget
 */
export const slotsAreFull = ({ max_concurrent_runs: slots }, { in_progress }) =>
  slots > 0 && in_progress >= slots;

/**
 * A refusal does not name its key, but its holders or its time tell which budget it came from.
 * @param {ErrorBody} refusal
 * @param {Budget[]} budgets
 */
export function refusingBudget({ blocking_runs = [], allowed_at }, budgets) {
  if (budgets.length === 1) return budgets[0];
  const fitting = budgets.filter((budget) =>
    blocking_runs.length
      ? budget.holders.includes(blocking_runs[0])
      : Math.abs(Date.parse(budget.allowed_at ?? "") - Date.parse(allowed_at ?? "")) < 5,
  );
  return fitting.length === 1 ? fitting[0] : undefined;
}
