// Keeps a click from landing on a button that it was not aimed at.

const SETTLING_MS = 1000;

/** @type {{x: number, y: number} | null} */
let pointer = null;

/** @param {EventTarget | null} target */
const buttonAround = (target) => (target instanceof Element ? target.closest(".acts") : null);

const buttonUnderPointer = () =>
  pointer && buttonAround(document.elementFromPoint(pointer.x, pointer.y));

/**
 * A button that `change` brings under the pointer ignores clicks for a moment.
 * @param {() => void} change
 */
export function guardingPointer(change) {
  const before = buttonUnderPointer();
  change();
  const after = buttonUnderPointer();
  if (!after || after === before) return;
  after.setAttribute("data-settling", "");
  setTimeout(() => after.removeAttribute("data-settling"), SETTLING_MS);
}

/**
 * The second click of a double one may find another button there, too.
 * @param {MouseEvent} event
 */
function dropStrayClick(event) {
  const button = buttonAround(event.target);
  const byKeyboard = event.detail === 0;
  if (!button || byKeyboard || (event.detail < 2 && !button.hasAttribute("data-settling"))) return;
  event.preventDefault();
  event.stopPropagation();
}

export function watchPointer() {
  const note = (/** @type {PointerEvent} */ { clientX: x, clientY: y }) => (pointer = { x, y });
  addEventListener("pointermove", note);
  addEventListener("pointerdown", note);
  addEventListener("click", dropStrayClick, { capture: true });
}
