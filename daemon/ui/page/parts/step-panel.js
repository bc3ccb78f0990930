import { h, valueOf } from "../lib/dom.js";
import { counted, elapsed } from "../lib/format.js";
import { go, hrefWith } from "../lib/route.js";
import { attemptsOf, failuresIn, isGroup, stepLabel, tally } from "../lib/steps.js";
import { card, dotted, jsonBlock, linkBar, runLink, when } from "./basics.js";
import { decisionOf, questionOf } from "./decision.js";
import { select } from "./fields.js";
import { statusBadge, statusIcon, statusName } from "./status.js";

/** @import { Log } from "./log.js" */

/** More attempts than this are chosen from a list. */
const MOST_TABS = 8;
const MOST_FAILURES = 200;

/**
 * @param {Step} step
 * @param {Attempt} [attempt]
 */
export const stepHref = (step, attempt) =>
  hrefWith({ step: step.id, attempt: attempt?.id, from: null, at: null });

/** @param {Attempt} attempt */
const attemptName = ({ number }) => (number ? `Attempt ${number}` : "if");

/**
 * @param {Step} step
 * @param {Attempt} chosen
 */
function attemptChoice(step, chosen) {
  const all = attemptsOf(step);
  if (all.length <= MOST_TABS) {
    const items = all.map((attempt) => ({
      name: [statusIcon(attempt.status), attemptName(attempt)],
      link: stepHref(step, attempt),
      current: attempt === chosen,
    }));
    return linkBar("choices", "Attempts", items);
  }
  const choices = all.map((attempt) => [
    stepHref(step, attempt),
    `${attemptName(attempt)}: ${statusName(attempt.status)}`,
  ]);
  const onchange = (/** @type {Event} */ event) => go(valueOf(event));
  return h(
    "div.inline",
    {},
    select(choices, stepHref(step, chosen), { "aria-label": "Attempts", onchange }),
    h("span.muted", {}, `of ${counted(step.attempts.length, "attempt")}`),
  );
}

/**
 * Links to the failures below a group, each with its reason.
 * @param {Step[]} failures
 */
export function failureList(failures) {
  const items = failures.slice(0, MOST_FAILURES).map((step) => {
    const link = h("a.reveals", { href: stepHref(step) }, stepLabel(step));
    return h("li", { key: step.id }, link, " ", h("span.muted", {}, step.error?.message));
  });
  const rest = failures.length - items.length;
  const more = rest > 0 && h("li", {}, `and ${rest} more, which the timeline has`);
  return items.length > 0 && h("ul.failures", {}, items, more);
}

/** @param {NonNullable<Attempt["job"]>} job */
const slurmJob = ({ id, node, reason }) =>
  dotted(id ? ["Slurm job ", h("code", {}, id)] : "Going to Slurm", node && `on ${node}`, reason);

/**
 * @param {Run} run
 * @param {Step} step
 * @param {Attempt | undefined} attempt
 */
function facts(run, step, attempt) {
  const child = attempt?.child_run_id ?? step.child_run_id;
  const isLatest = attempt === attemptsOf(step).at(-1);
  const decision = step.kind === "approval" && step.finished_at && decisionOf(step);
  const failures = failuresIn(run.steps, step);
  const error = !decision && !failures.length && ((isLatest && step.error) || attempt?.error);
  const holders = step.waiting?.holders ?? [];
  const sentences = [
    step.reused && !decision && "Reused from the earlier run",
    step.cached && "Up to date, so it did not run again",
    step.why_it_ran && `Why it ran: ${step.why_it_ran}`,
    isGroup(step) && tally(run.steps, step).join(", "),
    step.asked !== undefined && h("span.question", {}, questionOf(step)),
    decision,
    child && ["Child run ", runLink(child)],
    attempt?.job && slurmJob(attempt.job),
    attempt?.number === 0 && ["This is the step's ", h("code", {}, "if"), " command."],
    !isLatest && ["The step as a whole: ", statusBadge(step.status)],
    step.waiting?.pool && [
      "Waits for a place in the pool ",
      h("code", {}, step.waiting.pool),
      holders.length > 0 && [", held by ", holders.join(", ")],
    ],
    step.next_attempt_at && ["Next attempt ", when(step.next_attempt_at)],
    step.status === "SLEEPING" && ["Wakes ", when(step.waiting?.until ?? null)],
  ];
  return h(
    "div.facts",
    {},
    attempt && attemptsOf(step).length > 1 && attemptChoice(step, attempt),
    sentences.map((sentence) => sentence && h("p.message", {}, sentence)),
    failureList(failures),
    error && h("p.message.problem", {}, h("strong", {}, error.type), " ", error.message),
  );
}

/**
 * @param {Run} run
 * @param {Step} step
 * @param {Attempt | undefined} attempt
 * @param {Log | null} log
 */
export function stepPanel(run, step, attempt, log) {
  const code = attempt?.exit_code ?? null;
  const earlier = attempt !== attemptsOf(step).at(-1) && attempt;
  const output = step.kind !== "approval" && Object.keys(step.output ?? {}).length > 0;
  return h(
    "div.step-panel",
    {},
    card(
      [stepLabel(step), h("span.chip", {}, step.kind)],
      [
        h("span", {}, dotted(code !== null && `exit ${code}`, elapsed(attempt ?? step))),
        statusBadge((earlier || step).status),
      ],
      facts(run, step, attempt),
      log?.view(),
      output && [h("h3.pad.tight", {}, "Output"), jsonBlock(step.output, `show ${run.id} --json`)],
    ),
  );
}
