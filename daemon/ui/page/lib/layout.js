// Places a flow's steps on a grid: a column for each stage, and a lane for each branch.

/** @typedef {{name: string, column: number, lane: number, needs: Box[]}} Box */
/** @typedef {{name: string, column: number, columns: number, lanes: number}} Frame */

/** A `parallel` with more members is one box, as is one within another. */
const MOST_MEMBERS = 10;

/**
 * @param {DeclaredStep[]} members
 * @param {number} column
 * @param {Box[]} before
 */
function placeMembers(members, column, before) {
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  /** @type {Box[]} */
  const laneEnds = [];
  const byName = new Map(members.map((member) => [member.name, member]));
  /** @type {(name: string) => Box} */
  const place = (name) => {
    const known = boxes.get(name);
    if (known) return known;
    const needs = (byName.get(name)?.needs ?? []).map(place);
    const lane = needs.find((need) => laneEnds[need.lane] === need)?.lane ?? laneEnds.length;
    const at = Math.max(column, ...needs.map((need) => need.column + 1));
    const box = { name, column: at, lane, needs: needs.length ? needs : before };
    boxes.set(name, box);
    return (laneEnds[lane] = box);
  };
  for (const { name } of members) place(name);
  for (const box of boxes.values()) box.lane -= (laneEnds.length - 1) / 2;
  return { placed: [...boxes.values()], lanes: laneEnds.length };
}

/**
 * Lane 0 is the middle.
 * @param {DeclaredStep[]} stages
 */
export function layOut(stages) {
  /** @type {Box[]} */
  const boxes = [];
  /** @type {Frame[]} */
  const frames = [];
  /** @type {Box[]} */
  let ends = [];
  let column = 0;
  for (const stage of stages) {
    const { name, parallel, for_each } = stage;
    const opened = parallel && for_each === undefined && parallel.length <= MOST_MEMBERS;
    const { placed, lanes } = placeMembers(opened ? parallel : [stage], column, ends);
    const next = Math.max(column, ...placed.map((box) => box.column + 1));
    if (opened) frames.push({ name, column, columns: next - column, lanes });
    boxes.push(...placed);
    ends = placed.filter((box) => !placed.some((other) => other.needs.includes(box)));
    column = next;
  }
  return { boxes, frames, columns: column };
}
