import { h } from "../lib/dom.js";

/**
 * @typedef {object} Column
 * @property {number} at Its place, from 0.
 * @property {string} about
 * @property {[look: string, value: number][]} bars From the bottom up.
 */

const DAY_AND_HOUR = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
});

/** @param {Time} time */
export const dayAndHour = (time) => DAY_AND_HOUR.format(Date.parse(time));

/**
 * Which interval holds the time, from 0.
 * @param {Stats} stats
 * @param {Time} time
 */
export const placeIn = ({ from, interval_seconds }, time) =>
  Math.floor((Date.parse(time) - Date.parse(from)) / 1000 / interval_seconds);

/**
 * Stacked bars over time.
 * @param {string} title
 * @param {Stats} stats
 * @param {Column[]} columns
 * @param {(value: number) => string} format
 * @param {Record<string, string>} legend What each look means.
 */
export function plot(title, stats, columns, format, legend) {
  const count = placeIn(stats, stats.to) + 1;
  const totals = columns.map(({ bars }) => bars.reduce((sum, [, value]) => sum + value, 0));
  const most = Math.max(1, ...totals);
  const drawn = columns.map(({ at, about, bars }) =>
    h(
      "div",
      { key: at, title: about, role: "img", "aria-label": about, style: { gridColumn: at + 1 } },
      bars.map(
        ([look, value]) =>
          value > 0 && h("div", { class: look, style: { height: `${(100 * value) / most}%` } }),
      ),
    ),
  );
  const keys = Object.entries(legend).map(([look, name]) =>
    h("span.inline", {}, h("span.key", { class: look }), name),
  );
  return h(
    "figure.plot",
    {},
    h("figcaption.inline", {}, h("h3", {}, title), keys),
    h("p.top-value", {}, columns.length ? format(most) : "None"),
    h("div.bars", { style: { gridTemplateColumns: `repeat(${count}, 1fr)` } }, drawn),
    h("p.axis", {}, h("span", {}, dayAndHour(stats.from)), h("span", {}, "now")),
  );
}
