import { nullIfGone } from "../lib/api.js";
import { h, valueOf } from "../lib/dom.js";
import { limitsInWords } from "../lib/format.js";
import { loadLimits } from "../lib/limits.js";
import { flowsNamed, isExec, listFlows, originOfFlow, tellingOrigin } from "../lib/projects.js";
import { amendAddress, currentRoute, go, href, hrefWith } from "../lib/route.js";
import { redraw } from "../lib/updates.js";
import { command, empty, filterBar, heading, table, when } from "../parts/basics.js";
import { drainsOver, loadDrains } from "../parts/drains.js";
import { select } from "../parts/fields.js";
import { DRAINED, meter, verdict } from "../parts/gauges.js";
import { flowLink, originLine } from "../parts/projects.js";
import { runStrip } from "../parts/run-strip.js";
import { statusIcon } from "../parts/status.js";

/** @typedef {FlowSummary & {origin: string | null, budgets: Budget[], drained: boolean}} Row */

const RECENT_RUNS = 20;
const COLUMNS = ["Flow", "Recent runs", "In progress", "Run limits", "Last run"];

/** @param {Row} flow */
const failures = ({ recent_runs = [] }) =>
  recent_runs.filter(({ status }) => status === "FAILED").length;

/**
 * Whether its newest verdict is a failure. A run that is in flight or was cancelled gives none.
 * @param {Row} flow
 */
const isFailing = ({ recent_runs = [] }) =>
  recent_runs.find(({ status }) => ["SUCCEEDED", "FAILED"].includes(status))?.status === "FAILED";

/** @param {FlowSummary} flow */
const lastStart = ({ last_run }) => (last_run ? Date.parse(last_run.created_at) : 0);

/** @type {Record<string, [name: string, compare: (a: Row, b: Row) => number]>} */
const ORDERS = {
  "": ["By name", () => 0],
  recent: ["Last run first", (a, b) => lastStart(b) - lastStart(a)],
  failures: ["Most failures first", (a, b) => failures(b) - failures(a)],
  busy: ["Busiest first", (a, b) => b.in_flight - a.in_flight],
};

/**
 * Saves a request for each flow that is plainly free. A flow of no known project shares its
 * budget with the others of its name, and a pruned run still counts.
 * @param {FlowSummary} flow
 * @param {FlowSummary[]} flows
 */
function mayBeAtLimit({ name, run_limits: limits }, flows) {
  const window = limits.max_runs_per_window ? limits.window_seconds : 0;
  const memory = Math.max(window, limits.cooldown_seconds) * 1000;
  return flowsNamed(flows, name).some(
    (flow) =>
      (limits.max_concurrent_runs && flow.in_flight) ||
      (memory && (!flow.last_run || lastStart(flow) + memory > Date.now())),
  );
}

/** @returns {Promise<Row[]>} */
async function loadRows() {
  const [flows, drains] = await Promise.all([listFlows({ recent: RECENT_RUNS }), loadDrains()]);
  const rows = flows.map(async (flow) => {
    const limits = mayBeAtLimit(flow, flows) ? await loadLimits(flow).catch(nullIfGone) : null;
    const origin = flow.project ? originOfFlow(flow) : tellingOrigin(flow, flows);
    return {
      ...flow,
      origin,
      budgets: limits?.budgets ?? [],
      drained: drainsOver(drains, flow).length > 0,
    };
  });
  return Promise.all(rows);
}

/**
 * A child run is in flight and holds no slot, so against a limit only the holders are counted.
 * @param {Row} flow
 */
function use({ run_limits, in_flight, budgets, drained }) {
  const blocked = drained ? [] : budgets.filter(({ allowed }) => !allowed);
  if (run_limits.key) {
    const keys = `${blocked.length} of ${budgets.length} keys at their limit`;
    return [in_flight, blocked.length > 0 && h("span.badge.warn", {}, keys)];
  }
  const [slots, held] = [run_limits.max_concurrent_runs, budgets[0]?.in_progress ?? 0];
  return [
    slots
      ? [h("span.used", {}, `${held} of ${slots}`), meter(held, slots, "Slots")]
      : h("span.used", {}, in_flight),
    blocked.map((budget) => verdict(run_limits, budget)),
  ];
}

/** @param {Row} flow */
function rowOf(flow) {
  const { version, description, run_limits, last_run } = flow;
  const limits = limitsInWords(run_limits).map((words) => h("span.chip", {}, words));
  const cells = [
    [
      flowLink(flow, { class: "whole-row", "data-row": true }),
      h("span.muted", {}, ` v${version}`),
      !flow.applied && !isExec(flow.name) && [" ", h("span.chip", {}, "not applied")],
      originLine(flow.origin),
      description && h("p.detail", {}, description),
    ],
    runStrip(flow.recent_runs ?? []),
    h("div.inline", {}, use(flow), flow.drained && DRAINED),
    h(
      "div.inline",
      {},
      limits.length ? limits : h("span.muted", {}, "None"),
      Object.keys(flow.pinned).length > 0 && h("span.muted", {}, "pinned"),
    ),
    h("div.inline", {}, last_run ? [statusIcon(last_run.status), when(last_run.created_at)] : "–"),
  ];
  return { key: JSON.stringify([flow.name, flow.project]), cells };
}

/**
 * @param {Row[]} flows
 * @param {Route["query"]} query
 */
function list(flows, { search = "", show, sort = "" }) {
  if (!flows.length) {
    return empty("No flows yet", "Store one with ", command("apply flow.yaml"), ".");
  }
  const words = search.toLowerCase().split(/\s+/);
  const fitting = flows.filter((flow) => {
    const text = [flow.name, flow.origin, flow.description].join(" ").toLowerCase();
    return words.every((word) => text.includes(word)) && (show !== "failing" || isFailing(flow));
  });
  if (!fitting.length) {
    return empty("No flow matches", h("a", { href: href(["flows"]) }, "Show all flows"));
  }
  const [, compare] = Object.hasOwn(ORDERS, sort) ? ORDERS[sort] : ORDERS[""];
  return table("flows labelled", COLUMNS, fitting.sort(compare).map(rowOf));
}

/** @param {Route["query"]} query */
function controls(query) {
  const oninput = (/** @type {Event} */ event) => {
    amendAddress({ search: valueOf(event) });
    redraw();
  };
  const onchange = (/** @type {Event} */ event) => go(hrefWith({ sort: valueOf(event) }));
  const label = "Search flows";
  const box = { type: "search", name: "search", placeholder: label, "aria-label": label };
  const orders = Object.entries(ORDERS).map(([value, [name]]) => [value, name]);
  return [
    h("input", { ...box, ".value": query.search ?? "", oninput }),
    select(orders, query.sort ?? "", { "aria-label": "Sort flows", onchange }),
    filterBar(query, "show", { All: "", Failing: "failing" }),
  ];
}

/** @returns {Page} */
export const flowsPage = () => ({
  title: "Flows",
  async load() {
    const flows = await loadRows();
    return () => {
      const { query } = currentRoute();
      return [
        heading(
          "Flows",
          "What can run, how it has gone, and what is at its limit.",
          controls(query),
        ),
        h("div.card", {}, list(flows, query)),
      ];
    };
  },
});
