import { h } from "../lib/dom.js";
import { duration, elapsed } from "../lib/format.js";
import { hrefWith } from "../lib/route.js";
import { membersOf, stepLabel } from "../lib/steps.js";
import { card } from "./basics.js";
import { statusIcon, statusName, toneOf } from "./status.js";
import { stepHref } from "./step-panel.js";

/** @typedef {{look: string, label: string} & Span} Stretch */
/** @typedef {{step: Step, depth: number}} Row */

const ROWS_A_PAGE = 100;
const WAITS = new Set(["approval", "pause", "sleep"]);

/**
 * The steps that were reached, each followed by its members.
 * @param {Step[]} steps
 */
function rowsOf(steps) {
  /** @type {(parent: number | null, depth: number) => Row[]} */
  const below = (parent, depth) =>
    membersOf(steps, parent).flatMap((step) => [{ step, depth }, ...below(step.id, depth + 1)]);
  return below(null, 0);
}

/**
 * Whether its command ended with `flowctl step pause`.
 * @param {Step} step
 */
const pausedItself = ({ kind, status, output }) =>
  kind === "run" && (status !== "SUCCEEDED" || Object.hasOwn(output ?? {}, "signal"));

/**
 * @param {Step} step
 * @returns {Stretch[]}
 */
function stretchesOf(step) {
  const { kind, status, attempts, started_at, finished_at } = step;
  if (step.progress) return [{ look: "group", label: kind, started_at, finished_at }];
  if (WAITS.has(kind) && status !== "SKIPPED") {
    return [{ look: "wait", label: `Waiting (${kind})`, started_at, finished_at }];
  }
  return attempts.flatMap((attempt, index) => {
    const own = { ...attempt, look: toneOf(attempt.status), label: `Attempt ${attempt.number}` };
    const next = attempts[index + 1];
    const gap = { started_at: attempt.finished_at, finished_at: next?.started_at ?? finished_at };
    if (attempt.status === "FAILED" && (next || status !== "FAILED")) {
      return [own, { look: "backoff", label: "Backoff", ...gap }];
    }
    const paused = attempt.status === "SUCCEEDED" && pausedItself(step);
    return paused ? [own, { look: "wait", label: "Paused", ...gap }] : [own];
  });
}

/**
 * @param {Stretch} stretch
 * @param {number} start
 * @param {number} end
 */
function bar(stretch, start, end) {
  if (!stretch.started_at) return null;
  const from = Date.parse(stretch.started_at);
  const to = stretch.finished_at ? Date.parse(stretch.finished_at) : end;
  const share = (/** @type {number} */ time) => `${(100 * time) / Math.max(end - start, 1)}%`;
  const style = { left: share(from - start), width: share(to - from) };
  return h("span.bar", {
    class: stretch.look,
    style,
    title: `${stretch.label}: ${elapsed(stretch)}`,
  });
}

/**
 * @param {Row} row
 * @param {boolean} chosen
 * @param {View} bars
 */
function rowView({ step, depth }, chosen, bars) {
  const time = step.status === "SKIPPED" ? statusName(step.status) : elapsed(step);
  return h(
    "a.row.reveals",
    { key: step.id, href: stepHref(step), "aria-current": chosen && "true", "data-row": true },
    h(
      "span.label",
      { style: { paddingLeft: `${depth * 14}px` } },
      statusIcon(step.status),
      h("span", {}, stepLabel(step), step.visit > 1 && h("span.muted", {}, ` #${step.visit}`)),
    ),
    h("span.track", {}, bars),
    h("span.muted", {}, step.reused ? "Reused" : step.cached ? "Up to date" : time),
  );
}

/**
 * @param {number} first
 * @param {number} total
 */
function rowPager(first, total) {
  const last = Math.min(first + ROWS_A_PAGE, total);
  const link = (/** @type {string} */ name, /** @type {number} */ from) =>
    from >= 0 && from < total && h("a.button.small", { href: hrefWith({ from }) }, name);
  return [
    `${first + 1}–${last} of ${total}`,
    link("Previous", first - ROWS_A_PAGE),
    link("Next", last),
  ];
}

const LEGEND = Object.entries({
  good: "Attempt",
  bad: "Failed",
  backoff: "Backoff",
  wait: "Pause",
}).map(([look, name]) => h("span.inline", {}, h("span.bar", { class: look }), name));

/**
 * @param {Run} run
 * @param {Step | undefined} chosen
 * @param {string | undefined} from The first row; by default that of the chosen step's page.
 */
export function timeline(run, chosen, from) {
  const rows = rowsOf(run.steps);
  const start = Date.parse(run.created_at);
  const end = run.finished_at ? Date.parse(run.finished_at) : Date.now();
  const wanted = Number(from ?? rows.findIndex(({ step }) => step === chosen));
  const first = rows[wanted] ? wanted - (wanted % ROWS_A_PAGE) : 0;
  const shown = rows.slice(first, first + ROWS_A_PAGE).map((row) => {
    const bars = stretchesOf(row.step).map((stretch) => bar(stretch, start, end));
    return rowView(row, row.step === chosen, bars);
  });
  return card(
    "Timeline",
    rows.length > ROWS_A_PAGE
      ? rowPager(first, rows.length)
      : run.finished_at && duration(end - start),
    h("div.timeline", {}, shown),
    h("div.legend", {}, LEGEND),
  );
}
