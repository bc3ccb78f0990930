import { Action } from "../lib/action.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { loadLimits } from "../lib/limits.js";
import { flowHref, flowsNamed, inProject, isExec, listFlows, onlyFlow } from "../lib/projects.js";
import { href } from "../lib/route.js";

import { card, empty, heading, linkBar } from "../parts/basics.js";
import { drainNotice, drainsOver, loadDrains } from "../parts/drains.js";
import { gauges } from "../parts/gauges.js";
import { LimitsForm } from "../parts/limits-form.js";
import { filePath, projectChoice } from "../parts/projects.js";
import { loadQueue, queueCard } from "../parts/queue.js";
import { runTable } from "../parts/run-table.js";
import { StartForm } from "../parts/start-form.js";
import { loadTrends } from "../parts/trends.js";
import { loadVersions } from "../parts/versions.js";

/**
 * @param {FlowId} flow
 * @param {string} tab
 */
function tabs(flow, tab) {
  const items = Object.entries({ Overview: "", Versions: "versions", Settings: "settings" });
  return linkBar(
    "tabs",
    "Flow",
    items.map(([name, path]) => ({ name, link: flowHref(flow, path), current: path === tab })),
  );
}

/** @param {FlowSummary} flow */
function flowHeading(flow) {
  const fromFile = !isExec(flow.name);
  const title = [
    flow.name,
    h("span.chip", {}, `v${flow.version}`),
    fromFile && !flow.applied && h("span.chip", {}, "not applied"),
    Object.keys(flow.pinned).length > 0 &&
      h("a.chip", { href: flowHref(flow, "settings") }, "limits pinned"),
  ];
  const place = h("span.place", {}, flow.project && `Project ${flow.project} · `, filePath(flow));
  return heading(title, [flow.description, fromFile && place]);
}

/**
 * @param {FlowSummary} flow
 * @param {RunSummary[]} runs
 */
const recentRuns = (flow, runs) =>
  card(
    "Recent runs",
    h("a", { href: href(["runs"], onlyFlow(flow)) }, "All runs"),
    runs.length
      ? runTable(runs, [flow])
      : empty("No runs yet", !isExec(flow.name) && "The form on this page starts one."),
  );

/**
 * Many would push the runs out of sight.
 * @param {Limits} limits
 */
const budgetsComeFirst = ({ budgets }) => budgets.length === 1;

/**
 * @param {string} name
 * @param {string} tab
 * @returns {Page}
 */
export function flowPage(name, tab = "") {
  const action = new Action();
  const [startForm, limitsForm] = [new StartForm(), new LimitsForm()];
  /**
   * Once shown, the flow stays the same one, whatever else comes to have its name.
   * @type {string | undefined}
   */
  let project;

  /**
   * @param {Flow & FlowSummary} flow
   * @param {Route["query"]} query
   * @returns {Promise<() => View>}
   */
  async function loadTab(flow, query) {
    if (tab === "versions") return loadVersions(flow, query);
    const [limits, everyDrain] = await Promise.all([loadLimits(flow), loadDrains()]);
    const drains = drainsOver(everyDrain, flow);
    const use = () => gauges(flow, limits, drains.length > 0);
    if (tab === "settings") return () => [limitsForm.view(flow, limits), use()];
    /** @type {RunList} */
    const { runs } = await get(["runs"], { ...onlyFlow(flow), limit: 10, brief: "true" });
    const [queue, trends] = await Promise.all([
      loadQueue(onlyFlow(flow)),
      loadTrends(flow, query),
      action.followRefusal(flow),
    ]);
    return () => [
      drains.map(drainNotice),
      h(
        "div.columns.narrow-first",
        {},
        startForm.view(action, flow),
        h(
          "div.stack",
          {},

          budgetsComeFirst(limits) && use(),
          queueCard(queue, [flow]),
          trends,
          recentRuns(flow, runs),
          !budgetsComeFirst(limits) && use(),
        ),
      ),
    ];
  }

  return {
    title: name,

    async load(query) {
      project ??= query.project;
      const namesakes = flowsNamed(await listFlows(), name);
      const fitting = namesakes.filter(
        (flow) => project === undefined || project === inProject(flow).project,
      );
      if (fitting.length !== 1 && namesakes.length) {
        const why = fitting.length
          ? "Several projects have a flow of this name."
          : "The project in this address has no flow of this name.";
        return () => [heading(name, why), projectChoice(namesakes, (flow) => flowHref(flow, tab))];
      }
      if (fitting.length) project = inProject(fitting[0]).project;
      /** @type {Flow & FlowSummary} */
      const flow = { ...fitting[0], ...(await get(["flows", name], { project })), name };
      const content = await loadTab(flow, query);
      return () => [flowHeading(flow), tabs(flow, tab), content()];
    },
  };
}
