import { h } from "../lib/dom.js";
import { countdown, duration, exactDuration } from "../lib/format.js";
import { slotsAreFull } from "../lib/limits.js";
import { onlyFlow } from "../lib/projects.js";
import { href } from "../lib/route.js";
import { card, runLink, table, when } from "./basics.js";

const MOST_HOLDERS = 12;
/** More budgets than this are rows of a table. */
const MOST_CARDS = 2;
/** The daemon lists no more. */
const MOST_BUDGETS = 100;

/**
 * @param {number} used
 * @param {number} limit
 * @param {string} label
 * @param {boolean} [blocking]
 */
export function meter(used, limit, label, blocking = used >= limit) {
  const props = {
    class: limit && blocking ? "warn" : "busy",
    role: "meter",
    "aria-label": label,
    "aria-valuenow": Math.min(used, limit),
    "aria-valuemax": limit,
  };
  const width = `${limit && Math.min((100 * used) / limit, 100)}%`;
  return h("div.meter", props, h("div", { style: { width } }));
}

/**
 * @param {string} label
 * @param {View} figure
 * @param {View} unit
 * @param {View[]} rest
 */
const gauge = (label, figure, unit, ...rest) =>
  h("div.gauge", {}, h("h3", {}, label), h("p", {}, h("strong", {}, figure), " ", unit), rest);

/**
 * @param {FlowId} flow
 * @param {Budget} budget
 */
function holderLinks(flow, { in_progress: used, holders }) {
  const all = href(["runs"], {
    ...onlyFlow(flow),
    status: "PENDING,RUNNING,PAUSED,WAITING_APPROVAL",
  });
  const shown = holders.slice(0, MOST_HOLDERS);
  const more = used > shown.length && h("a", { href: all }, `and ${used - shown.length} more`);
  return h(
    "p.inline.holders",
    {},
    shown.map((id) => runLink(id)),
    more,
  );
}

/**
 * @param {FlowId} flow
 * @param {RunLimits} limits
 * @param {Budget} budget
 */
function slotsGauge(flow, { max_concurrent_runs: slots }, budget) {
  const used = budget.in_progress;
  const unit = slots ? `of ${slots} in use` : "in progress, no limit";
  return gauge("Slots", used, unit, meter(used, slots, "Slots"), holderLinks(flow, budget));
}

/**
 * @param {RunLimits} limits
 * @param {Budget} budget
 */
function windowGauge({ max_runs_per_window: most, window_seconds }, { started_in_window: used }) {
  const about = h("p.muted", {}, `In the last ${exactDuration(window_seconds)}`);
  const unit = most ? `of ${most} started` : "started, no limit";
  return gauge("Window", used, unit, meter(used, most, "Window"), about);
}

/**
 * @param {RunLimits} limits
 * @param {Budget} budget
 */
function cooldownGauge({ cooldown_seconds }, { last_started_at }) {
  const length = cooldown_seconds * 1000;
  const end = last_started_at ? Date.parse(last_started_at) + length : 0;
  const left = length ? countdown(end) : "";
  const bar = meter(left ? end - Date.now() : 0, length, "Cooldown", true);
  const last = h(
    "p.muted",
    {},
    last_started_at ? ["Last start ", when(last_started_at)] : "Never started",
  );
  if (!length) return gauge("Cooldown", "Off", "", bar, last);
  const unit = left ? `left of ${duration(length)}` : `${duration(length)} between runs`;
  return gauge("Cooldown", left || "Ready", unit, bar, last);
}

export const DRAINED = h("span.badge.warn", {}, "Drained");

/**
 * @param {RunLimits} limits
 * @param {Budget} budget
 */
export function verdict(limits, budget) {
  const { allowed, allowed_at, refusal } = budget;
  if (allowed) return h("span.badge.good", {}, "A run fits now");
  if (budget.waiting)
    return h("span.badge.warn", { title: refusal }, `At its limit, ${budget.waiting} queued`);
  // While the slots are full, the end of a wait promises nothing.
  const left = !slotsAreFull(limits, budget) && allowed_at && countdown(allowed_at);
  return h("span.badge.warn", { title: refusal }, left ? `A run fits in ${left}` : "At its limit");
}

/**
 * @param {FlowId} flow
 * @param {RunLimits} limits
 * @param {Budget} budget
 * @param {boolean} drained
 */
const budgetCard = (flow, limits, budget, drained) =>
  card(
    ["Use of limits", budget.key && h("span.chip", {}, budget.key)],
    drained ? DRAINED : verdict(limits, budget),
    h(
      "div.gauges",
      {},
      slotsGauge(flow, limits, budget),
      windowGauge(limits, budget),
      cooldownGauge(limits, budget),
    ),
  );

/**
 * @param {FlowId} flow
 * @param {RunLimits} limits
 * @param {Budget} budget
 * @param {boolean} drained
 */
function budgetRow(flow, limits, budget, drained) {
  const share = (/** @type {number} */ used, /** @type {number} */ most) =>
    most ? `${used} of ${most}` : used;
  const cells = [
    h("span.name", {}, budget.key),
    [share(budget.in_progress, limits.max_concurrent_runs), holderLinks(flow, budget)],
    share(budget.started_in_window, limits.max_runs_per_window),
    when(budget.last_started_at),
    drained ? DRAINED : verdict(limits, budget),
  ];
  return { key: budget.key ?? "", cells };
}

/**
 * How much of each of a flow's budgets is in use.
 * @param {FlowId} flow
 * @param {Limits} limits
 * @param {boolean} drained Then no run fits, whatever the limits say.
 */
export function gauges(flow, { run_limits, budgets }, drained) {
  if (budgets.length <= MOST_CARDS)
    return budgets.map((one) => budgetCard(flow, run_limits, one, drained));
  const rows = budgets.map((budget) => budgetRow(flow, run_limits, budget, drained));
  return card(
    "Use of limits",
    rows.length < MOST_BUDGETS
      ? `${rows.length} keys`
      : `The ${rows.length} busiest or newest keys`,
    table("budgets labelled", ["Key", "Slots", "Window", "Last start", ""], rows),
  );
}
