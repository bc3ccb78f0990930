// Brings the chosen step into view.

/** @param {Element | null} element In the graph or the timeline, which scroll by themselves. */
function centre(element) {
  const scroller = element?.closest(".graph, .timeline");
  if (!element || !scroller) return;
  const [inner, outer] = [element.getBoundingClientRect(), scroller.getBoundingClientRect()];
  if (inner.left < outer.left || inner.right > outer.right) {
    scroller.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
  }
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    scroller.scrollTop += inner.top - outer.top - (outer.height - inner.height) / 2;
  }
}

export function revealInLists() {
  centre(document.querySelector(".node[aria-current]"));
  centre(document.querySelector(".row[aria-current]"));
}

/** The page moves only if too little of the panel shows to be of use. */
export function revealPanel() {
  const LEAST_SHOWN = 240;
  const panel = document.querySelector(".step-panel");
  const top = panel?.getBoundingClientRect().top ?? 0;
  if (top < 0 || top > innerHeight - LEAST_SHOWN) panel?.scrollIntoView({ block: "nearest" });
}
