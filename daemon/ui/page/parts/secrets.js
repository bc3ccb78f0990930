import { h } from "../lib/dom.js";
import { fieldError } from "./fields.js";

/** @import { Action } from "../lib/action.js" */

/** What the daemon shows in place of a secret. */
export const MASK = "***";

/**
 * A browser would join the lines of a pasted key without a word, so such a paste is refused.
 * @param {Action} action
 * @param {string} name
 * @param {boolean} [linesMatter] They do not in JSON.
 */
export function secretControl(action, name, linesMatter = true) {
  const onpaste = (/** @type {ClipboardEvent} */ event) => {
    if (!linesMatter || !/[\r\n]/.test(event.clipboardData?.getData("text").trim() ?? "")) return;
    event.preventDefault();
    const problem = "This field holds one line. Give a longer secret with flowctl.";
    action.run(() => Promise.reject(fieldError(name, problem)));
  };
  // With "off", a browser still fills in a password that it has saved for this host.
  return h("input", { type: "password", autocomplete: "new-password", onpaste });
}

/**
 * Throws where the field holds what was copied from a run's page, and not the secret.
 * @param {Record<string, string>} values
 * @param {string} name
 */
export function refuseMask(values, name) {
  if (!values[name].includes(MASK)) return;
  throw fieldError(name, `${MASK} stands for a hidden value. Give the value itself.`);
}
