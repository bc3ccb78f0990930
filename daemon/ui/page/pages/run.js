import { ApiError, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { elapsed } from "../lib/format.js";
import { flowHref, flowOfRun, inProject, listFlows } from "../lib/projects.js";
import { currentRoute, href } from "../lib/route.js";
import { Answers } from "../parts/answers.js";
import { card, heading, jsonBlock, runLink, when } from "../parts/basics.js";
import { graph } from "../parts/graph.js";
import { Log } from "../parts/log.js";
import { failureNotice, notice } from "../parts/notices.js";
import { flowLink } from "../parts/projects.js";
import { RunControls } from "../parts/run-controls.js";
import { inputCard } from "../parts/run-input.js";
import { runTable } from "../parts/run-table.js";
import { awaitsAnswer, statusBadge } from "../parts/status.js";
import { chosenAttempt, chosenStep, stepPanel } from "../parts/step-panel.js";
import { timeline } from "../parts/timeline.js";

const MOST_ANSWERS = 10;
const MOST_NOTICES = 5;

/**
 * A deleted flow's runs stay, and show without their graph.
 * @param {FlowId} flow
 * @param {number} version
 * @returns {Promise<Definition>}
 */
async function definitionOf(flow, version) {
  try {
    return (await get(["flows", flow.name], { ...inProject(flow), version })).definition;
  } catch (error) {
    if (ApiError.from(error).status === 404) return {};
    throw error;
  }
}

/**
 * @param {Run} run
 * @returns {Promise<RunList>}
 */
const childrenOf = async ({ id, steps }) =>
  steps.some((step) => step.child_run_id)
    ? get(["runs"], { parent: id, limit: 25, brief: "true" })
    : { runs: [], next: null };

/**
 * @param {Run} run
 * @param {FlowId} flow
 */
function subtitle(run, flow) {
  const origin = run.parent_id ?? run.retry_of;
  const facts = [
    h("span.id", {}, run.id),
    h(
      "a.plain",
      { href: flowHref(flow, "versions", { to: run.version }) },
      `version ${run.version}`,
    ),
    origin
      ? [run.parent_id ? "child of " : "retry of ", runLink(origin)]
      : `started by ${run.trigger}`,
    when(run.created_at),
    run.started_at && run.finished_at && `took ${elapsed(run)}`,
  ];
  return [
    facts.filter(Boolean).map((fact, index) => [index > 0 && " · ", fact]),
    h(
      "span.place",
      {},
      run.project && `Project ${run.project} · `,
      "Folder ",
      h("code", {}, run.folder),
    ),
  ];
}

/**
 * @param {Run} run
 * @param {RunList} children
 */
function childList({ id }, { runs, next }) {
  const all = next && h("a", { href: href(["runs"], { parent: id }) }, "All children");
  return runs.length > 0 && card("Children", all, runTable(runs, []));
}

/**
 * @param {string} given An id, a prefix of one or "last".
 * @returns {Page}
 */
export function runPage(given) {
  const [answers, controls] = [new Answers(), new RunControls()];
  let family = [given];
  /** @type {Definition | undefined} */
  let definition;
  /** @type {FlowId | undefined} */
  let ownFlow;
  /** @type {Log | null} */
  let log = null;

  /** @param {Attempt | undefined} attempt */
  function showLogOf(attempt) {
    const id = attempt && !attempt.child_run_id ? attempt.id : undefined;
    if (log?.attempt === id) return;
    log?.close();
    log = id ? new Log(family[0], id) : null;
  }

  /**
   * @param {Run} run
   * @param {FlowId} flow
   * @param {RunList} children
   */
  function view(run, flow, children) {
    const { query } = currentRoute();
    const step = chosenStep(run, query);
    const attempt = chosenAttempt(step, query);
    showLogOf(attempt);
    return [
      heading([flowLink(flow), statusBadge(run.status)], subtitle(run, flow), controls.button(run)),
      controls.outcome(run),
      run.status === "FAILED" && run.error && failureNotice(run.error),
      run.notices.slice(0, MOST_NOTICES).map((text) => notice("idle", text)),
      answers.view(run.steps.filter(awaitsAnswer).slice(0, MOST_ANSWERS), () => null),
      definition?.steps && graph(definition, run.steps, step),
      step &&
        h("div.columns.run", {}, timeline(run, step, query.from), stepPanel(step, attempt, log)),
      childList(run, children),
      h("div.columns.run", {}, inputCard(run), card("Output", null, jsonBlock(run.output))),
    ];
  }

  return {
    title: `Run ${given}`,
    // Until the first reply, an id that is only a prefix could be any of them.
    dependsOn: (runs) => !definition || runs.some((id) => family.includes(id)),
    close: () => log?.close(),
    async load() {
      /** @type {Run} */
      const run = await get(["runs", family[0]]);
      family[0] = run.id;
      log?.recover();
      const flow = (ownFlow ??= flowOfRun(run, await listFlows()));
      const [children, known] = await Promise.all([
        childrenOf(run),
        definition ?? definitionOf(flow, run.version),
      ]);
      [family, definition] = [[run.id, ...children.runs.map(({ id }) => id)], known];
      this.title = `${run.flow} ${run.id}`;
      return () => view(run, flow, children);
    },
  };
}
