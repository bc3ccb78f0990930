import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { limitsInWords } from "../lib/format.js";
import { flowsNamed, inProject, isExec, listFlows, tellingOrigin } from "../lib/projects.js";
import { command, empty, heading, table, when } from "../parts/basics.js";
import { meter } from "../parts/gauges.js";
import { flowLink, originLine } from "../parts/projects.js";
import { statusIcon } from "../parts/status.js";

/** @param {RunLimits} limits */
const slotsOf = (limits) => (limits.key ? 0 : limits.max_concurrent_runs);

/**
 * A child run is in flight and holds no slot, so against a limit only the holders are counted.
 * They may be another flow's of the same name, as a flow of no known project shares its budget.
 * @param {FlowSummary} flow
 * @param {FlowSummary[]} flows
 */
async function withHolders(flow, flows) {
  const idle = flowsNamed(flows, flow.name).every(({ in_flight }) => !in_flight);
  if (idle || !slotsOf(flow.run_limits)) return flow;
  /** @type {Budget} */
  const { in_progress } = await get(["flows", flow.name, "limits"], inProject(flow));
  return { ...flow, in_flight: in_progress };
}

/**
 * @param {FlowSummary} flow
 * @param {string | null} origin
 */
function cellsOf(flow, origin) {
  const { version, description, run_limits, in_flight, last_run } = flow;
  const slots = slotsOf(run_limits);
  const limits = limitsInWords(run_limits).map((words) => h("span.chip", {}, words));
  return [
    [
      flowLink(flow, { class: "whole-row", "data-row": true }),
      h("span.muted", {}, ` v${version}`),
      !flow.applied && !isExec(flow.name) && [" ", h("span.chip", {}, "not applied")],
      originLine(origin),
      description && h("p.detail", {}, description),
    ],
    h(
      "div.inline",
      {},
      slots ? [`${in_flight} of ${slots}`, meter(in_flight, slots, "Slots")] : in_flight,
    ),
    h(
      "div.inline",
      {},
      limits.length ? limits : h("span.muted", {}, "None"),
      Object.keys(flow.pinned).length > 0 && h("span.muted", {}, "pinned"),
    ),
    h("div.inline", {}, last_run ? [statusIcon(last_run.status), when(last_run.created_at)] : "–"),
  ];
}

/** @returns {Page} */
export const flowsPage = () => ({
  title: "Flows",
  async load() {
    const listed = await listFlows();
    const flows = await Promise.all(listed.map((flow) => withHolders(flow, listed)));
    const rows = () =>
      flows.map((flow) => ({
        key: JSON.stringify([flow.name, flow.project]),
        cells: cellsOf(flow, tellingOrigin(flow, flows)),
      }));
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
