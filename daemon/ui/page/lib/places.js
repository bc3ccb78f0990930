// Where the reader was in each page of the tab's history. A browser cannot restore that by itself,
// as a page's content comes after the page.

/** @typedef {{scroll: number, link?: string | null, linkTop?: number}} Place */

/** @type {Map<string, Place>} By the id of the history's entry. */
const places = new Map();
let entry = "";

/** @param {Event} event */
function notePlace({ type, target }) {
  const link = type === "click" && target instanceof Element ? target.closest("main a") : null;
  places.set(entry, {
    scroll: scrollY,
    link: link?.getAttribute("href"),
    linkTop: link?.getBoundingClientRect().top,
  });
}

export function watchPlace() {
  history.scrollRestoration = "manual";
  addEventListener("scroll", notePlace);
  addEventListener("click", notePlace, { capture: true });
}

/** Call it when the address has changed. Gives the place to return to, after Back or Forward. */
export function enterEntry() {
  entry = history.state ?? crypto.randomUUID();
  history.replaceState(entry, "");
  return places.get(entry);
}

/**
 * New rows may have come above, so the link that was followed is a better mark than a distance.
 * @param {Place} place
 */
export function returnTo({ scroll, link, linkTop = 0 }) {
  scrollTo(0, scroll);
  const fitting = [...document.querySelectorAll("main a")]
    .filter((each) => each.getAttribute("href") === link)
    .map((each) => ({ each, off: each.getBoundingClientRect().top - linkTop }));
  const [nearest] = fitting.sort((a, b) => Math.abs(a.off) - Math.abs(b.off));
  if (!(nearest?.each instanceof HTMLElement)) return;
  scrollBy(0, nearest.off);
  nearest.each.focus({ preventScroll: true });
}
