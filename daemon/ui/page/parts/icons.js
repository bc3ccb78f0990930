import { h } from "../lib/dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

const PATHS = {
  check: `${RING}M5.3 8.2l1.9 1.9l3.5-3.9`,
  cross: `${RING}M5.8 5.8l4.4 4.4m0-4.4l-4.4 4.4`,
  pause: `${RING}M6.5 5.8v4.4m3-4.4v4.4`,
  clock: `${RING}M8 4.8V8l2.2 1.4`,
  ask: `${RING}M8 4.9v3.6m0 2.5v.1`,
  stop: `${RING}M3.7 12.3l8.6-8.6`,
  dash: `${RING}M5.5 8h5`,
  ring: RING,
  spin: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  again: "M13.5 8a5.5 5.5 0 1 1-1.8-4.1L13.5 5.5M13.5 2v3.5H10",
  play: "M4.5 2.8v10.4L13 8z",
  theme: `${RING}M8 2v12M8 5h5M8 8h6M8 11h5`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  h(
    "svg.icon",
    { class: name === "spin" && "spin", viewBox: "0 0 16 16", "aria-hidden": "true" },
    h("path", { d: PATHS[name] }),
  );
