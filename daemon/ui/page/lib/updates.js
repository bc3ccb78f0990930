// How any part asks the application to show or fetch again.

export const updates = new EventTarget();

export const redraw = () => updates.dispatchEvent(new Event("redraw"));
export const reload = () => updates.dispatchEvent(new Event("reload"));

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
