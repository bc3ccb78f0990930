import { h } from "../lib/dom.js";
import { countdown, duration, exactDuration } from "../lib/format.js";
import { onlyFlow } from "../lib/projects.js";
import { href } from "../lib/route.js";
import { card, runLink, when } from "./basics.js";

const MOST_HOLDERS = 12;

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
 * @param {RunLimits} limits
 * @param {Budget} budget
 */
function slotsGauge(flow, { max_concurrent_runs: slots }, { in_progress: used, holders }) {
  const all = href(["runs"], {
    ...onlyFlow(flow),
    status: "PENDING,RUNNING,PAUSED,WAITING_APPROVAL",
  });
  const shown = holders.slice(0, MOST_HOLDERS);
  const more = used > shown.length && h("a", { href: all }, `and ${used - shown.length} more`);
  const unit = slots ? `of ${slots} in use` : "in progress, no limit";
  const links = h(
    "p.inline.holders",
    {},
    shown.map((id) => runLink(id)),
    more,
  );
  return gauge("Slots", used, unit, meter(used, slots, "Slots"), links);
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

/** @param {Budget} budget */
function verdict({ allowed, allowed_at, refusal }) {
  if (allowed) return h("span.badge.good", {}, "A run fits now");
  const left = allowed_at && countdown(allowed_at);
  return h("span.badge.warn", { title: refusal }, left ? `Next run in ${left}` : "At its limit");
}

/**
 * A card for each of a flow's budgets.
 * @param {FlowId} flow
 * @param {Limits} limits
 */
export const gauges = (flow, { run_limits, budgets }) =>
  budgets.map((budget) =>
    card(
      ["Use of limits", budget.key && h("span.chip", {}, budget.key)],
      verdict(budget),
      h(
        "div.gauges",
        {},
        slotsGauge(flow, run_limits, budget),
        windowGauge(run_limits, budget),
        cooldownGauge(run_limits, budget),
      ),
    ),
  );
