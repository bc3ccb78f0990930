import { get, nullIfGone } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { flowOfRun, inProject, listFlows } from "../lib/projects.js";
import { revealInLists, revealPanel } from "../lib/reveal.js";
import { currentRoute } from "../lib/route.js";
import { attemptsOf, foremostStep } from "../lib/steps.js";
import { Answers } from "../parts/answers.js";
import { card, jsonBlock } from "../parts/basics.js";
import { childList, loadChildren } from "../parts/children.js";
import { graph } from "../parts/graph.js";
import { Log } from "../parts/log.js";
import { notice } from "../parts/notices.js";
import { RunControls } from "../parts/run-controls.js";
import { failureNotice, runHeading } from "../parts/run-heading.js";
import { inputCard } from "../parts/run-input.js";
import { stepPanel } from "../parts/step-panel.js";
import { timeline } from "../parts/timeline.js";

const FIRST_ANSWERS = 10;

/**
 * A deleted flow's runs stay, and show without their graph.
 * @param {FlowId} flow
 * @param {number} version
 * @returns {Promise<Definition>}
 */
const definitionOf = async (flow, version) =>
  (await get(["flows", flow.name], { ...inProject(flow), version }).catch(nullIfGone))
    ?.definition ?? {};

/** Which step and attempt the page shows, and the log of that one. */
class Focus {
  /** @type {Step | undefined} */
  step;
  /** @type {Attempt | undefined} */
  attempt;
  /** @type {Log | null} */
  log = null;
  #asked = "";

  /** @param {Run} run */
  update(run) {
    const { query } = currentRoute();
    const asked = [query.step, query.attempt].join();
    // The page follows a run from step to step, but takes no log away from its reader.
    const stays = asked === this.#asked && this.log?.isBeingRead();
    const [stepId, attemptId] = stays
      ? [this.step?.id, this.attempt?.id]
      : [Number(query.step), Number(query.attempt)];
    const step = run.steps.find(({ id }) => id === stepId) ?? foremostStep(run);
    const attempts = step ? attemptsOf(step) : [];
    const attempt = attempts.find(({ id }) => id === attemptId) ?? attempts.at(-1);

    if (step?.id !== this.step?.id) queueMicrotask(revealInLists);
    const opensOnIt = !this.#asked && (run.status === "FAILED" || query.step);
    if (opensOnIt) queueMicrotask(revealPanel);
    [this.step, this.attempt, this.#asked] = [step, attempt, asked];

    const logged = attempt?.child_run_id ? undefined : attempt;
    if (this.log?.attempt !== logged?.id) {
      this.log?.close();
      this.log = step && logged ? new Log(step, logged) : null;
    }
    this.log?.goTo(query.at);
  }
}

/**
 * On a phone, the panel is far from the link that chooses what it shows.
 * @param {Event} event
 */
function revealAfterChoice({ target }) {
  if (!(target instanceof Element && target.closest("a.reveals[href]"))) return;
  revealPanel();
}

/**
 * @param {string} given An id, a prefix of one or "last".
 * @returns {Page}
 */
export function runPage(given) {
  const [controls, focus] = [new RunControls(), new Focus()];
  const answers = new Answers(FIRST_ANSWERS);
  let id = given;
  /** @type {string[] | null} The runs that it shows; null where any might be among them. */
  let family = null;
  /** @type {Definition | undefined} */
  let definition;
  /** @type {FlowId | undefined} */
  let ownFlow;

  /**
   * @param {Run} run
   * @param {FlowId} flow
   * @param {RunSummary[]} children
   */
  function view(run, flow, children) {
    focus.update(run);
    const { step, attempt, log } = focus;
    const output = card("Output", null, jsonBlock(run.output, `show ${run.id} --json`));
    return h(
      "div.stack",
      { onclick: revealAfterChoice },
      runHeading(run, flow, controls.button(run)),
      controls.notices(run),
      failureNotice(run),
      run.notices.map((text) => notice("idle", text)),
      answers.view(run.id),
      definition?.steps && graph(definition, run.steps, step),
      step &&
        h(
          "div.columns.run",
          {},
          timeline(run, step, currentRoute().query.from),
          stepPanel(run, step, attempt, log),
        ),
      childList(run, children),
      h("div.columns.run", {}, inputCard(run), output),
    );
  }

  return {
    title: `Run ${given}`,
    noteChange(runs) {
      answers.noteChange(runs);
      return !runs || !family || runs.some((each) => family?.includes(each));
    },
    close: () => focus.log?.close(),
    async load() {
      /** @type {Run} */
      const run = await get(["runs", id]);
      id = run.id;
      focus.log?.recover();
      const flow = (ownFlow ??= flowOfRun(run, await listFlows()));
      const [children, known] = await Promise.all([
        loadChildren(run),
        definition ?? definitionOf(flow, run.version),
        answers.load({ run: id }),
        controls.action.followRefusal(flow),
      ]);
      definition = known;
      // A new run may be a retry of this one, and a question may come from any depth below it.
      const retryable = run.finished_at && run.status !== "SUCCEEDED";
      const hasLiveChild = run.steps.some((step) => step.child_run_id && !step.finished_at);
      family = retryable || hasLiveChild ? null : [id];
      this.title = `${run.flow} ${id}`;
      return () => view(run, flow, children);
    },
  };
}
