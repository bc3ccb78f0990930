import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { limitsInWords } from "../lib/format.js";
import { command, empty, flowLink, heading, table, when } from "../parts/basics.js";
import { meter } from "../parts/gauges.js";
import { statusIcon } from "../parts/status.js";

/** @param {RunLimits} limits */
const slotsOf = (limits) => (limits.key ? 0 : limits.max_concurrent_runs);

/**
 * A child run is in flight and holds no slot, so against a limit only the holders are counted.
 * @param {FlowSummary} flow
 */
async function withHolders(flow) {
  if (!flow.in_flight || !slotsOf(flow.run_limits)) return flow;
  /** @type {Budget} */
  const { in_progress } = await get(["flows", flow.name, "limits"]);
  return { ...flow, in_flight: in_progress };
}

/** @param {FlowSummary} flow */
function cellsOf({ name, version, description, run_limits, in_flight, last_run }) {
  const slots = slotsOf(run_limits);
  const limits = limitsInWords(run_limits).map((words) => h("span.chip", {}, words));
  return [
    [
      flowLink(name, { class: "whole-row", "data-row": true }),
      h("span.muted", {}, ` v${version}`),
      description && h("p.detail", {}, description),
    ],
    h(
      "div.inline",
      {},
      slots ? [`${in_flight} of ${slots}`, meter(in_flight, slots, "Slots")] : in_flight,
    ),
    h("div.inline", {}, limits.length ? limits : h("span.muted", {}, "None")),
    h("div.inline", {}, last_run ? [statusIcon(last_run.status), when(last_run.created_at)] : "–"),
  ];
}

/** @returns {Page} */
export const flowsPage = () => ({
  title: "Flows",
  async load() {
    /** @type {{flows: FlowSummary[]}} */
    const listed = await get(["flows"]);
    const flows = await Promise.all(listed.flows.map(withHolders));
    const rows = () => flows.map((flow) => ({ key: flow.name, cells: cellsOf(flow) }));
    return () => [
      heading("Flows", "What can run, and how much of its limits is in use."),
      h(
        "div.card",
        {},
        flows.length
          ? table("flows", ["Flow", "In progress", "Run limits", "Last run"], rows())
          : empty("No flows yet", "Store one with ", command("apply flow.yaml"), "."),
      ),
    ];
  },
});
