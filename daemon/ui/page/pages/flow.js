import { Action } from "../lib/action.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { reload } from "../lib/updates.js";
import { card, empty, heading, linkBar } from "../parts/basics.js";
import { gauges } from "../parts/gauges.js";
import { limitsForm } from "../parts/limits-form.js";
import { runTable } from "../parts/run-table.js";
import { startForm } from "../parts/start-form.js";
import { loadVersions } from "../parts/versions.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * @param {string} name
 * @param {string} tab
 */
function tabs(name, tab) {
  const items = Object.entries({ Overview: "", Versions: "versions", Settings: "settings" });
  const link = (/** @type {string} */ path) => href(["flows", name, path].filter(Boolean));
  return linkBar(
    "tabs",
    "Flow",
    items.map(([label, path]) => ({ name: label, link: link(path), current: path === tab })),
  );
}

/**
 * @param {string} flow
 * @param {RunSummary[]} runs
 */
const recentRuns = (flow, runs) =>
  card(
    "Recent runs",
    h("a", { href: href(["runs"], { flow }) }, "All runs"),
    runs.length ? runTable(runs) : empty("No runs yet", "The form on this page starts one."),
  );

/**
 * @param {string} name
 * @param {string} tab
 * @returns {Page}
 */
export function flowPage(name, tab = "") {
  const action = new Action();
  let timer = 0;

  /** The end of a window or cooldown is no change of a run, so nothing is pushed for it. */
  async function loadLimits() {
    /** @type {Limits} */
    const limits = await get(["flows", name, "limits"]);
    const ends = limits.budgets.flatMap(({ allowed_at }) =>
      allowed_at ? Date.parse(allowed_at) : [],
    );
    const wait = Math.max(Math.min(...ends) - Date.now(), 0) + 50;
    clearTimeout(timer);
    if (wait < LONGEST_TIMER_MS) timer = setTimeout(reload, wait);
    return limits;
  }

  /**
   * @param {Flow} flow
   * @param {Route["query"]} query
   * @returns {Promise<() => View>}
   */
  async function loadTab(flow, query) {
    if (tab === "versions") return loadVersions(flow, query);
    const limits = await loadLimits();
    if (tab === "settings") return () => [limitsForm(action, name, limits), gauges(name, limits)];
    /** @type {RunList} */
    const { runs } = await get(["runs"], { flow: name, limit: 10, brief: "true" });
    return () => [
      gauges(name, limits),
      h("div.columns.narrow-first", {}, startForm(action, flow), recentRuns(name, runs)),
    ];
  }

  return {
    title: name,
    close: () => clearTimeout(timer),
    async load(query) {
      /** @type {Flow} */
      const flow = { ...(await get(["flows", name])), name };
      const content = await loadTab(flow, query);
      const title = [name, h("span.chip", {}, `v${flow.version}`)];
      return () => [heading(title, flow.definition.description), tabs(name, tab), content()];
    },
  };
}
