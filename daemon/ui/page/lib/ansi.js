// Terminal output as text with colours. Every other escape sequence is dropped.

import { coloursFor, paletteColour } from "./colours.js";

/** @import { Rgb } from "./colours.js" */
/** @typedef {"fontWeight" | "opacity" | "fontStyle" | "textDecoration"} Emphasis */
/** @typedef {{ink?: Rgb, paper?: Rgb, inverse?: boolean} & Partial<Record<Emphasis, string>>} Pen */

const ESCAPE =
  // eslint-disable-next-line no-control-regex
  /\x1b\[([\d;]*)m|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\0\x07\b]/g;

/** @type {Record<number, Pen>} */
const EFFECTS = {
  1: { fontWeight: "700" },
  2: { opacity: "0.65" },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  7: { inverse: true },
  22: { fontWeight: "", opacity: "" },
  23: { fontStyle: "" },
  24: { textDecoration: "" },
  27: { inverse: false },
  39: { ink: undefined },
  49: { paper: undefined },
};

/**
 * @param {Pen} start
 * @param {number[]} codes
 */
function changed(start, codes) {
  let pen = { ...start };
  for (let code; (code = codes.shift()) !== undefined;) {
    const tens = Math.floor(code / 10);
    const target = tens === 3 || tens === 9 ? "ink" : "paper";
    if (code === 0) pen = {};
    else if (code in EFFECTS) Object.assign(pen, EFFECTS[code]);
    else if (code === 38 || code === 48) {
      const indexed = codes.shift() === 5;
      const values = codes.splice(0, indexed ? 1 : 3);
      pen[target] = indexed ? paletteColour(values[0]) : values;
    } else if ([3, 4, 9, 10].includes(tens)) pen[target] = paletteColour(code % 10);
  }
  return pen;
}

/**
 * Text after a carriage return starts its line again, as progress bars expect.
 * @param {string} line
 */
function lastDrawing(line) {
  if (!line.includes("\r")) return line;
  const parts = line.split("\r");
  const last = parts.findLastIndex((part) => part.replace(ESCAPE, ""));
  return parts.slice(Math.max(last, 0)).join("");
}

/** @param {string} output */
export const plainText = (output) =>
  output.split("\n").map(lastDrawing).join("\n").replace(ESCAPE, "");

/**
 * Appends a line to `element`, and gives the pen that the next one starts with.
 * @param {Element} element
 * @param {string} line Without its end.
 * @param {Pen} start
 */
export function paint(element, line, start) {
  const text = lastDrawing(line);
  let pen = start;
  let from = 0;
  const write = (/** @type {number} */ to) => {
    if (to > from) element.append(styled(text.slice(from, to), pen));
  };
  for (const match of text.matchAll(ESCAPE)) {
    write(match.index);
    from = match.index + match[0].length;
    if (match[1] !== undefined) pen = changed(pen, match[1].split(";").map(Number));
  }
  write(text.length);
  return pen;
}

/**
 * @param {string} text
 * @param {Pen} pen
 */
function styled(text, pen) {
  if (!Object.values(pen).some(Boolean)) return text;
  const { ink, paper, inverse, ...emphasis } = pen;
  const span = Object.assign(document.createElement("span"), { textContent: text });
  Object.assign(span.style, emphasis, coloursFor(ink, paper, inverse));
  return span;
}
