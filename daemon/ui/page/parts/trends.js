import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, duration } from "../lib/format.js";
import { onlyFlow } from "../lib/projects.js";
import { card, dotted, filterBar } from "./basics.js";
import { dayAndHour, placeIn, plot } from "./plot.js";

/** @typedef {Stats["flows"][number]} FlowStats */
/** @typedef {NonNullable<FlowStats["steps"]>[number]} StepStats */

const PERIODS = { Day: "1d", Week: "", Month: "30d" };
const MOST_STEPS = 5;

/**
 * @param {Stats} stats
 * @param {FlowStats["points"]} points
 */
function plots(stats, points) {
  /** @type {import("./plot.js").Column[]} */
  const times = points.flatMap(({ start, median_ms: median, p95_ms: high }) => {
    if (median === null || high === null) return [];
    const about = `${dayAndHour(start)}: median ${duration(median)}, 95% within ${duration(high)}`;
    return {
      at: placeIn(stats, start),
      about,
      bars: [
        ["busy", median],
        ["busy faint", high - median],
      ],
    };
  });
  /** @type {import("./plot.js").Column[]} */
  const ends = points.map(({ start, succeeded, failed, cancelled }) => ({
    at: placeIn(stats, start),
    about: `${dayAndHour(start)}: ${failed} failed, ${succeeded} succeeded, ${cancelled} cancelled`,
    bars: [
      ["bad", failed],
      ["good faint", succeeded],
    ],
  }));
  return [
    plot("Duration of successes", stats, times, duration, { busy: "Median", "busy faint": "95%" }),
    plot("Failures", stats, ends, (count) => counted(count, "run"), {
      bad: "Failed",
      "good faint": "Succeeded",
    }),
  ];
}

/**
 * @param {string} title
 * @param {StepStats[]} steps
 * @param {(step: StepStats) => number} score
 * @param {(step: StepStats) => View} describe
 */
function ranking(title, steps, score, describe) {
  const ranked = steps.filter((step) => score(step) > 0).sort((a, b) => score(b) - score(a));
  const rows = ranked
    .slice(0, MOST_STEPS)
    .map((step) =>
      h("li", { key: step.step }, h("span", {}, step.step), h("span.muted", {}, describe(step))),
    );
  const list = rows.length ? h("ol", {}, rows) : h("p.muted", {}, "None");
  return h("div.ranking", {}, h("h3", {}, title), list);
}

/**
 * A group or a wait would always be the slowest, and says nothing about the work.
 * @param {StepStats[]} all
 */
function rankings(all) {
  const steps = all.filter(({ kind }) => kind === "run" || kind === "flow");
  const ended = (/** @type {StepStats} */ step) => step.succeeded + step.failed;
  // One that never passes is broken, and not flaky.
  const flakiness = (/** @type {StepStats} */ step) =>
    step.succeeded && (step.passed_on_retry + step.failed) / ended(step);
  return [
    ranking(
      "Slowest steps",
      steps,
      ({ median_ms }) => median_ms ?? 0,
      ({ median_ms, p95_ms }) =>
        `${duration(median_ms ?? 0)} · 95% within ${duration(p95_ms ?? 0)}`,
    ),
    ranking("Flakiest steps", steps, flakiness, (step) => [
      dotted(
        step.passed_on_retry && `${step.passed_on_retry} passed on a retry`,
        step.failed && `${step.failed} failed`,
      ),
      ` of ${ended(step)}`,
    ]),
  ];
}

/**
 * How a flow has fared over time.
 * @param {FlowId} flow
 * @param {Route["query"]} query
 * @returns {Promise<View>}
 */
export async function loadTrends(flow, query) {
  /** @type {Stats} */
  const stats = await get(["stats"], { ...onlyFlow(flow), since: query.since });
  const [own] = stats.flows;
  const ended = own ? own.succeeded + own.failed : 0;
  const content = ended
    ? h("div.pair.pad", {}, plots(stats, own.points), rankings(own.steps ?? []))
    : h("p.pad.muted", {}, "No run has succeeded or failed in this time.");
  const summary =
    ended > 0 && `${own.failed.toLocaleString("en")} of ${counted(ended, "run")} failed`;
  return card("Trends", [summary, filterBar(query, "since", PERIODS)], content);
}
