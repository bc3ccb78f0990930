import { h } from "../lib/dom.js";
import { counted, elapsed } from "../lib/format.js";
import { layOut } from "../lib/layout.js";
import { hrefWith } from "../lib/route.js";
import { card } from "./basics.js";
import { statusIcon, statusName, toneOf } from "./status.js";

/** @import { Box, Frame } from "../lib/layout.js" */

// In pixels.
const WIDTH = 136;
const HEIGHT = 48;
const COLUMN = WIDTH + 34;
const LANE = HEIGHT + 10;
const MARGIN = 9;

/** Of a longer flow, the graph shows this many stages around the chosen step. */
const MOST_STAGES = 24;

/**
 * @param {number} left
 * @param {number} top
 * @param {number} width
 * @param {number} height
 */
const rectangle = (left, top, width, height) => ({
  left: `${left}px`,
  top: `${top}px`,
  width: `${width}px`,
  height: `${height}px`,
});

/**
 * It stays in its own lane until the last gap, so that it crosses no box.
 * @param {Box} from
 * @param {Box} to
 */
function edge(from, to) {
  const [start, end] = [from.column * COLUMN + WIDTH, to.column * COLUMN];
  const [turn, middle] = [end - (COLUMN - WIDTH), end - (COLUMN - WIDTH) / 2];
  const [y1, y2] = [from.lane * LANE, to.lane * LANE];
  return `M${start} ${y1}H${turn}C${middle} ${y1} ${middle} ${y2} ${end} ${y2}`;
}

/** @param {Step | undefined} step */
function caption(step) {
  if (!step?.id) return "Not reached";
  if (step.progress) return `${step.progress.done} of ${step.progress.total}`;
  if (step.reused) return "Reused";
  const time = ["SUCCEEDED", "RUNNING"].includes(step.status) && elapsed(step);
  return [time || statusName(step.status), step.visit > 1 && ` · turn ${step.visit}`];
}

/**
 * @param {Box} box
 * @param {Step | undefined} step
 * @param {Step | undefined} chosen
 */
function boxView({ name, column, lane }, step, chosen) {
  const status = step?.status ?? "PENDING";
  const props = {
    key: name,
    class: `${toneOf(status)} ${step?.progress ? "many" : ""}`,
    href: step?.id && hrefWith({ step: step.id, attempt: null, from: null }),
    title: name,
    "aria-current": step && step === chosen && "true",
    style: rectangle(column * COLUMN, lane * LANE - HEIGHT / 2, WIDTH, HEIGHT),
  };
  return h(
    "a.node",
    props,
    statusIcon(status),
    h("div", {}, h("strong", {}, name), h("p", {}, caption(step))),
  );
}

/** @param {Frame} frame */
function frameView({ name, column, columns, lanes }) {
  const height = (lanes - 1) * LANE + HEIGHT + 2 * MARGIN;
  const width = (columns - 1) * COLUMN + WIDTH + 2 * MARGIN;
  const style = rectangle(column * COLUMN - MARGIN, -height / 2, width, height);
  return h("div.frame", { style }, h("span", {}, name));
}

/**
 * @param {DeclaredStep} stage
 * @param {string} name
 * @returns {boolean}
 */
const holds = (stage, name) =>
  stage.name === name || (stage.parallel?.some((member) => holds(member, name)) ?? false);

/**
 * @param {Definition} definition
 * @param {Step[]} steps
 * @param {Step | undefined} chosen
 */
export function graph(definition, steps, chosen) {
  const all = [...(definition.steps ?? []), ...(definition.finally ?? [])];
  const at = all.findIndex((stage) => holds(stage, chosen?.name.split("[")[0] ?? ""));
  const first = all.length > MOST_STAGES ? Math.max(at - 3, 0) : 0;
  const stages = all.slice(first, first + MOST_STAGES);
  const { boxes, frames, columns } = layOut(stages);
  const latest = new Map(steps.map((step) => [step.name, step]));
  const half = (Math.max(0, ...frames.map(({ lanes }) => lanes + 0.7)) * LANE || HEIGHT) / 2;
  const edges = boxes.flatMap((box) => box.needs.map((need) => edge(need, box))).join("");
  const part = `Steps ${first + 1} to ${first + stages.length} of ${counted(all.length, "step")}`;
  const plane = h(
    "div.plane",
    { style: { width: `${(columns - 1) * COLUMN + WIDTH}px`, margin: `${half}px auto` } },
    frames.map(frameView),
    h("svg", { "aria-hidden": "true" }, h("path", { d: edges })),
    boxes.map((box) => boxView(box, latest.get(box.name), chosen)),
  );
  return card("Steps", stages.length < all.length && part, h("div.graph", {}, plane));
}
