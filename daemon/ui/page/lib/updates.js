// How any part asks the application to show or fetch again.

export const updates = new EventTarget();

export const redraw = () => updates.dispatchEvent(new Event("redraw"));
export const reload = () => updates.dispatchEvent(new Event("reload"));

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** Also bounds the loads of a page whose clock is ahead of the daemon's. */
const SHORTEST_WAIT_MS = 500;

let alarm = { at: Infinity, timer: 0 };

export function cancelReload() {
  clearTimeout(alarm.timer);
  alarm = { at: Infinity, timer: 0 };
}

/**
 * For what time alone changes, as nothing is pushed for it. The earliest that is asked for wins.
 * @param {Time | null | undefined} time
 */
export function reloadAt(time) {
  const at = time ? Date.parse(time) : Infinity;
  const wait = Math.max(at - Date.now() + 50, SHORTEST_WAIT_MS);
  if (at >= alarm.at || wait > LONGEST_TIMER_MS) return;
  cancelReload();
  const ring = () => {
    cancelReload();
    reload();
  };
  alarm = { at, timer: setTimeout(ring, wait) };
}
