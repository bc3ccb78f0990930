/** @typedef {{mark: " " | "-" | "+", text: string}} Line */

/** Past this many pairs of lines, all between the first and last change is shown as replaced. */
const MOST_PAIRS = 4_000_000;

/**
 * @param {Line["mark"]} mark
 * @param {string[]} texts
 * @returns {Line[]}
 */
const marked = (mark, texts) => texts.map((text) => ({ mark, text }));

/**
 * @param {string[]} before
 * @param {string[]} after
 * @returns {Line[]}
 */
export function diffLines(before, after) {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [
    ...marked(" ", before.slice(0, head)),
    ...align(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...marked(" ", before.slice(before.length - tail)),
  ];
}

/**
 * By the longest common subsequence.
 * @param {string[]} a
 * @param {string[]} b
 * @returns {Line[]}
 */
function align(a, b) {
  if (a.length * b.length > MOST_PAIRS) return [...marked("-", a), ...marked("+", b)];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] =
        a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  /** @type {Line[]} */
  const lines = [];
  let [i, j] = [0, 0];
  while (i < a.length && j < b.length) {
    if (a[i] === b[j]) {
      lines.push({ mark: " ", text: a[i++] });
      j++;
    } else if (common[i + 1][j] >= common[i][j + 1]) lines.push({ mark: "-", text: a[i++] });
    else lines.push({ mark: "+", text: b[j++] });
  }
  return [...lines, ...marked("-", a.slice(i)), ...marked("+", b.slice(j))];
}
