import { h } from "../lib/dom.js";
import { counted, elapsed } from "../lib/format.js";
import { layOut } from "../lib/layout.js";
import { isGroup, tally } from "../lib/steps.js";
import { card } from "./basics.js";
import { statusIcon, statusName, toneOf } from "./status.js";
import { stepHref } from "./step-panel.js";

/** @import { Box, Frame } from "../lib/layout.js" */

// In pixels.
const NARROWEST = 136;
const WIDEST = 260;
const LETTER = 7.6;
const PADDING = 44;
const HEIGHT = 48;
const GAP = 34;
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
 * Each column is as wide as its longest text needs.
 * @param {Box[]} boxes
 * @param {number} count
 * @param {(box: Box) => number} lettersOf
 */
function measureColumns(boxes, count, lettersOf) {
  let right = -GAP;
  return Array.from({ length: count }, (_, index) => {
    const letters = Math.max(0, ...boxes.filter(({ column }) => column === index).map(lettersOf));
    const left = right + GAP;
    right = left + Math.min(Math.max(Math.ceil(letters * LETTER) + PADDING, NARROWEST), WIDEST);
    return { left, right };
  });
}

/** @typedef {ReturnType<typeof measureColumns>} Columns */

/**
 * It stays in its own lane until the last gap, so that it crosses no box.
 * @param {Box} from
 * @param {Box} to
 * @param {Columns} columns
 */
function edge(from, to, columns) {
  const [start, end] = [columns[from.column].right, columns[to.column].left];
  const [turn, middle] = [end - GAP, end - GAP / 2];
  const [y1, y2] = [from.lane * LANE, to.lane * LANE];
  return `M${start} ${y1}H${turn}C${middle} ${y1} ${middle} ${y2} ${end} ${y2}`;
}

/**
 * @param {Step[]} steps
 * @param {Step | undefined} step
 */
function captionOf(steps, step) {
  if (!step?.id) return "Not reached";
  if (isGroup(step)) return tally(steps, step).join(", ");
  if (step.reused) return "Reused";
  if (step.cached) return "Up to date";
  const time = ["SUCCEEDED", "RUNNING"].includes(step.status) && elapsed(step);
  return (time || statusName(step.status)) + (step.visit > 1 ? ` · turn ${step.visit}` : "");
}

/**
 * Long names often differ only at their ends, so it is the middle that goes.
 * @param {string} name
 */
function shortened(name) {
  const half = Math.floor((WIDEST - PADDING) / LETTER / 2);
  return name.length > 2 * half ? `${name.slice(0, half - 1)}…${name.slice(-half)}` : name;
}

/**
 * @param {Box & {step?: Step, caption: string}} box
 * @param {Step | undefined} chosen
 * @param {Columns} columns
 */
function boxView({ name, column, lane, step, caption }, chosen, columns) {
  const status = step?.status ?? "PENDING";
  const { left, right } = columns[column];
  const holdsChosen = step && isGroup(step) && chosen?.name.startsWith(`${name}[`);
  const props = {
    key: name,
    class: `${toneOf(status)} ${step && isGroup(step) ? "many" : ""}`,
    href: step?.id && stepHref(step),
    title: `${name}: ${caption}`,
    "aria-current": step && (step === chosen || holdsChosen) && "true",
    style: rectangle(left, lane * LANE - HEIGHT / 2, right - left, HEIGHT),
  };
  const words = h("div", {}, h("strong", {}, shortened(name)), h("p", {}, caption));
  return h("a.node.reveals", props, statusIcon(status), words);
}

/**
 * @param {Frame} frame
 * @param {Columns} all
 */
function frameView({ name, column, columns, lanes }, all) {
  const height = (lanes - 1) * LANE + HEIGHT + 2 * MARGIN;
  const [left, right] = [all[column].left - MARGIN, all[column + columns - 1].right + MARGIN];
  const style = rectangle(left, -height / 2, right - left, height);
  return h("div.frame", { style }, h("span", { title: name }, name));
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
  const { boxes: placed, frames, columns: count } = layOut(stages);
  const latest = new Map(steps.map((step) => [step.name, step]));
  const boxes = placed.map((box) => {
    const step = latest.get(box.name);
    return { ...box, step, caption: captionOf(steps, step) };
  });
  const letters = new Map(
    boxes.map(({ name, caption }) => [name, Math.max(name.length, caption.length * 0.85)]),
  );
  const columns = measureColumns(boxes, count, ({ name }) => letters.get(name) ?? 0);
  const half = (Math.max(0, ...frames.map(({ lanes }) => lanes + 0.7)) * LANE || HEIGHT) / 2;
  const edges = boxes.flatMap((box) => box.needs.map((need) => edge(need, box, columns))).join("");
  const part = `Steps ${first + 1} to ${first + stages.length} of ${counted(all.length, "step")}`;
  const plane = h(
    "div.plane",
    { style: { width: `${columns.at(-1)?.right ?? 0}px`, margin: `${half}px auto` } },
    frames.map((frame) => frameView(frame, columns)),
    h("svg", { "aria-hidden": "true" }, h("path", { d: edges })),
    boxes.map((box) => boxView(box, chosen, columns)),
  );
  return card("Steps", stages.length < all.length && part, h("div.graph", {}, plane));
}
