// Terminal output as text with colours. Every other escape sequence is dropped.

/** @typedef {Partial<Record<"color" | "backgroundColor" | Emphasis, string>>} Pen */
/** @typedef {"fontWeight" | "opacity" | "fontStyle" | "textDecoration"} Emphasis */

const ESCAPE =
  // eslint-disable-next-line no-control-regex
  /\x1b\[([\d;]*)m|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\0\x07\b]/g;

/** @type {Record<number, Pen>} */
const EFFECTS = {
  1: { fontWeight: "700" },
  2: { opacity: "0.65" },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  22: { fontWeight: "", opacity: "" },
  23: { fontStyle: "" },
  24: { textDecoration: "" },
  39: { color: "" },
  49: { backgroundColor: "" },
};

/** @param {number} index One of a terminal's 256 colours. */
function paletteColour(index) {
  if (index < 16) return `var(--ansi-${index % 8})`;
  const levels = [36, 6, 1].map((weight) => {
    if (index >= 232) return 8 + (index - 232) * 10;
    const level = Math.floor((index - 16) / weight) % 6;
    return level && 55 + level * 40;
  });
  return `rgb(${levels.join(" ")})`;
}

/**
 * @param {Pen} start
 * @param {number[]} codes
 */
function changed(start, codes) {
  let pen = { ...start };
  for (let code; (code = codes.shift()) !== undefined;) {
    const tens = Math.floor(code / 10);
    const target = tens === 3 || tens === 9 ? "color" : "backgroundColor";
    if (code === 0) pen = {};
    else if (code in EFFECTS) Object.assign(pen, EFFECTS[code]);
    else if (code === 38 || code === 48) {
      const indexed = codes.shift() === 5;
      const values = codes.splice(0, indexed ? 1 : 3);
      pen[target] = indexed ? paletteColour(values[0]) : `rgb(${values.join(" ")})`;
    } else if ([3, 4, 9, 10].includes(tens)) pen[target] = paletteColour(code % 10);
  }
  return pen;
}

/**
 * A carriage return starts its line again, as progress bars expect.
 * @param {string} line
 */
const lastDrawing = (line) => line.split("\r").findLast(Boolean) ?? "";

/**
 * Appends `output` to `element`, and gives the pen that later output starts with.
 * @param {Element} element
 * @param {string} output
 * @param {Pen} start
 */
export function paint(element, output, start) {
  const text = output.includes("\r") ? output.split("\n").map(lastDrawing).join("\n") : output;
  let pen = start;
  let from = 0;
  const write = (/** @type {number} */ to) => {
    if (to === from) return;
    const span = document.createElement("span");
    Object.assign(span.style, pen);
    span.textContent = text.slice(from, to);
    element.append(span);
  };
  for (const match of text.matchAll(ESCAPE)) {
    write(match.index);
    from = match.index + match[0].length;
    if (match[1] !== undefined) pen = changed(pen, match[1].split(";").map(Number));
  }
  write(text.length);
  return pen;
}
