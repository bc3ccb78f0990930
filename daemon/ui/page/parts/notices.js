import { h } from "../lib/dom.js";
import { countdown } from "../lib/format.js";
import { runLink } from "./basics.js";

/** @import { Action } from "../lib/action.js" */

/**
 * @param {string} tone
 * @param {View[]} content
 */
export const notice = (tone, ...content) =>
  h("div.notice", { class: tone, role: tone === "bad" ? "alert" : "status" }, content);

/** @param {Failure} error */
export const failureNotice = ({ type, step, message }) =>
  notice("bad", h("strong", {}, type, step && ` in ${step}`), h("p.message", {}, message));

/**
 * When a refused start is worth another try.
 * @param {ErrorBody} refusal
 */
function outlook({ allowed_at, blocking_runs = [] }) {
  const left = allowed_at && countdown(allowed_at);
  const holders = blocking_runs.map((id) => [" ", runLink(id)]);
  return [
    holders.length > 0 && h("p", {}, "A slot comes free when one of these ends:", holders),
    // A screen reader would otherwise announce every second.
    left && h("p.countdown", { "aria-live": "off" }, "Try again in ", h("strong", {}, left)),
    allowed_at && !left && h("p.countdown", {}, "The wait is over: try again."),
  ];
}

/**
 * A command that the message ends with is set apart, to be copied.
 * @param {ErrorBody} refusal
 */
function reason({ message, command }) {
  if (!command) return h("p.message", {}, message);
  const words = message.endsWith(command) ? message.slice(0, -command.length) : message;
  return [h("p.message", {}, words), h("p", {}, h("code.command", {}, command))];
}

/**
 * How an action went. A refusal by a limit shows where any other failure does.
 * @param {Action} action
 */
export function outcomeOf({ error, result }) {
  if (!error) return result && notice("good", result);
  const marked = Object.keys(error.body.fields ?? {}).length > 0;
  if (marked)
    return notice("bad", h("p.message", {}, "Nothing was saved. Correct what is marked."));
  return notice("bad", reason(error.body), outlook(error.body));
}
