import { go, href } from "./route.js";

/** The sections, each of which its first letter opens. */
export const SECTIONS = ["runs", "flows", "waiting", "triggers"];

/** @param {number} step */
function moveAmongRows(step) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-row]")]);
  const current = rows.findIndex((row) => row === document.activeElement);
  rows[Math.min(Math.max(current + step, 0), rows.length - 1)]?.focus();
}

/** @param {KeyboardEvent} event */
export function handleShortcut(event) {
  const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const section = SECTIONS.find((name) => name[0] === event.key);
  if (section) go(href([section]));
  else if (event.key === "j") moveAmongRows(1);
  else if (event.key === "k") moveAmongRows(-1);
}
