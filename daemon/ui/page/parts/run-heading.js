import { h } from "../lib/dom.js";
import { elapsed } from "../lib/format.js";
import { flowHref } from "../lib/projects.js";
import { failedStep, failuresIn, isGroup, stepLabel, tally } from "../lib/steps.js";
import { dotted, heading, runLink, when } from "./basics.js";
import { decisionOf, questionOf } from "./decision.js";
import { notice } from "./notices.js";
import { flowLink } from "./projects.js";
import { statusBadge, statusOfRun } from "./status.js";
import { failureList, stepHref } from "./step-panel.js";

/**
 * @param {Run} run
 * @param {FlowId} flow
 * @param {View} button
 */
export function runHeading(run, flow, button) {
  const origin = run.parent_id ?? run.retry_of;
  const version = flowHref(flow, "versions", { to: run.version });
  const facts = dotted(
    h("span.id", {}, run.id),
    h("a.plain", { href: version }, `version ${run.version}`),
    origin
      ? [run.parent_id ? "child of " : "retry of ", runLink(origin)]
      : `started by ${run.trigger}`,
    run.host && `on ${run.host}`,
    when(run.created_at),
    run.started_at && run.finished_at && `took ${elapsed(run)}`,
  );
  const place = dotted(run.project && `Project ${run.project}`, [
    "Folder ",
    h("code", {}, run.folder),
  ]);
  const title = [flowLink(flow), statusBadge(statusOfRun(run))];
  return heading(title, [facts, h("span.place", {}, place)], button);
}

/**
 * What broke, and why.
 * @param {Run} run
 */
export function failureNotice(run) {
  const { error, steps } = run;
  if (run.status !== "FAILED" || !error) return null;
  const step = failedStep(run);
  const where = step ? h("a.reveals", { href: stepHref(step) }, stepLabel(step)) : error.step;
  const group = steps.find((each) => each.id && each.id === step?.parent && isGroup(each));
  const others = group ? failuresIn(steps, group).filter((each) => each !== step) : [];
  const answered = step?.asked !== undefined && [questionOf(step), " ", decisionOf(step)];
  return notice(
    "bad",
    h("strong", {}, error.type, where && [" in ", where]),
    h("p.message", {}, answered || error.message),
    step?.child_run_id && h("p", {}, "Open the child run ", runLink(step.child_run_id)),
    group && h("p.muted", {}, `${stepLabel(group)}: ${tally(steps, group).join(", ")}`),
    failureList(others),
  );
}
