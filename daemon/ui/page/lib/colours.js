// A terminal's colours, changed where text would be hard to read in them.

/** @typedef {number[]} Rgb */

/** @param {string} hex */
const rgb = (hex) => [0, 2, 4].map((at) => parseInt(hex.slice(at, at + 2), 16));

const BASIC = "7b8398 ff8087 5fdc98 f2c55c 7db7ff d7a0ff 5fd7e0 e7e9f0".split(" ").map(rgb);
/** Those of .terminal in the style sheet. */
const [USUAL_INK, USUAL_PAPER] = ["d5d9e4", "0b0d13"].map(rgb);
const [BLACK, WHITE] = ["000000", "ffffff"].map(rgb);

/** What WCAG asks of body text. One of black and white has it on any colour. */
const LEAST_CONTRAST = 4.5;

/** @param {number} index One of a terminal's 256 colours. */
export function paletteColour(index) {
  if (index < 16) return BASIC[index % 8];
  return [36, 6, 1].map((weight) => {
    if (index >= 232) return 8 + (index - 232) * 10;
    const level = Math.floor((index - 16) / weight) % 6;
    return level && 55 + level * 40;
  });
}

/** @param {Rgb} colour */
function luminance(colour) {
  const [red, green, blue] = colour
    .map((value) => value / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/**
 * @param {Rgb} one
 * @param {Rgb} other
 */
function contrast(one, other) {
  const [a, b] = [luminance(one) + 0.05, luminance(other) + 0.05];
  return Math.max(a / b, b / a);
}

/**
 * Moves the ink towards black or white until it stands out, so that it keeps what hue it can.
 * @param {Rgb} ink
 * @param {Rgb} paper
 */
function readable(ink, paper) {
  const goal = contrast(BLACK, paper) > contrast(WHITE, paper) ? BLACK : WHITE;
  for (let share = 0; share < 1; share += 0.25) {
    const mixed = ink.map((value, at) => Math.round(value + (goal[at] - value) * share));
    if (contrast(mixed, paper) >= LEAST_CONTRAST) return mixed;
  }
  return goal;
}

/** The styles for text of this ink on this paper. */
export function coloursFor(ink = USUAL_INK, paper = USUAL_PAPER, inverse = false) {
  const [text, ground] = inverse ? [paper, ink] : [ink, paper];
  const css = (/** @type {Rgb} */ colour) => `rgb(${colour.join(" ")})`;
  return {
    color: css(readable(text, ground)),
    backgroundColor: ground === USUAL_PAPER ? "" : css(ground),
  };
}
