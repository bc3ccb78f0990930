import { h } from "../lib/dom.js";
import { elapsed } from "../lib/format.js";
import { hrefWith } from "../lib/route.js";
import { card, jsonBlock, linkBar, runLink, when } from "./basics.js";
import { statusBadge, statusIcon } from "./status.js";

/** @import { Log } from "./log.js" */

const MOST_ATTEMPTS = 20;

/**
 * The step that the address names, or else the one that most needs looking at.
 * @param {Run} run
 * @param {Route["query"]} query
 */
export function chosenStep(run, query) {
  const reached = run.steps.filter((step) => step.id && step.started_at && !step.progress);
  const commands = reached.filter((step) => step.kind === "run" && step.attempts.length);
  return (
    run.steps.find((step) => String(step.id) === query.step) ??
    (run.status === "FAILED" ? reached.findLast((step) => step.status === "FAILED") : undefined) ??
    commands.find((step) => !step.finished_at) ??
    commands.at(-1) ??
    reached.at(-1)
  );
}

/**
 * @param {Step | undefined} step
 * @param {Route["query"]} query
 */
export const chosenAttempt = (step, query) =>
  step?.attempts.find(({ id }) => String(id) === query.attempt) ?? step?.attempts.at(-1);

/**
 * @param {Step} step
 * @param {Attempt | undefined} chosen
 */
function attemptBar(step, chosen) {
  const items = step.attempts.slice(-MOST_ATTEMPTS).map((attempt) => ({
    name: [statusIcon(attempt.status), attempt.number ? `Attempt ${attempt.number}` : "if"],
    link: hrefWith({ step: step.id, attempt: attempt.id }),
    current: attempt === chosen,
  }));
  return linkBar("choices", "Attempts", items);
}

/**
 * @param {Step} step
 * @param {Attempt | undefined} attempt
 */
function facts(step, attempt) {
  const child = attempt?.child_run_id ?? step.child_run_id;
  const error = attempt?.error ?? (attempt === step.attempts.at(-1) && step.error);
  const all = [
    step.reused && "Reused from the earlier run",
    step.progress && `${step.progress.done} of ${step.progress.total} done`,
    child && ["Child run ", runLink(child)],
    step.next_attempt_at && ["Next attempt ", when(step.next_attempt_at)],
    step.status === "SLEEPING" && ["Wakes ", when(step.waiting?.until ?? null)],
  ].filter(Boolean);
  const several = step.attempts.length > 1;
  return (
    Boolean(several || all.length || error) &&
    h(
      "div.facts",
      {},
      several && attemptBar(step, attempt),
      all.map((fact) => h("p", {}, fact)),
      error && h("p.message.problem", {}, h("strong", {}, error.type), " ", error.message),
    )
  );
}

/**
 * @param {Step} step
 * @param {Attempt | undefined} attempt
 * @param {Log | null} log
 */
export function stepPanel(step, attempt, log) {
  const code = attempt?.exit_code ?? null;
  const summary = [code !== null && `exit ${code}`, elapsed(attempt ?? step)].filter(Boolean);
  const hasOutput = Object.keys(step.output ?? {}).length > 0;
  return card(
    [step.name, h("span.chip", {}, step.kind)],
    [summary.join(" · "), statusBadge(step.status)],
    facts(step, attempt),
    log?.view(),
    (hasOutput || !log) && [h("h3.pad.tight", {}, "Output"), jsonBlock(step.output)],
  );
}
