import { h } from "../lib/dom.js";
import { countdown } from "../lib/format.js";
import { slotsAreFull } from "../lib/limits.js";
import { runLink } from "./basics.js";

/** @import { Action } from "../lib/action.js" */

const MOST_HOLDERS = 12;

/**
 * @param {string} tone
 * @param {View[]} content
 */
export const notice = (tone, ...content) =>
  h("div.notice", { class: tone, role: tone === "bad" ? "alert" : "status" }, content);

/**
 * What a refused start still waits for.
 * @param {string[]} holders Of the slots, if all are taken.
 * @param {Time | null | undefined} time
 */
function outlook(holders, time) {
  const left = time && countdown(time);
  const links = holders.slice(0, MOST_HOLDERS).map((id) => [" ", runLink(id)]);
  const more = holders.length > MOST_HOLDERS && " and others";
  return [
    holders.length > 0 && h("p", {}, "A slot comes free when one of these ends:", links, more),
    left &&
      h(
        "p.countdown",
        // A screen reader would otherwise announce every second.
        { "aria-live": "off" },
        holders.length ? "Even then, no run can start for " : "Try again in ",
        h("strong", {}, left),
      ),
  ];
}

/** @param {NonNullable<Action["obstacle"]>} obstacle */
function liveRefusal({ limits, budget }) {
  if (budget.allowed) {
    return notice("idle", h("p", {}, "That start was refused. A run fits now: try again."));
  }
  const holders = slotsAreFull(limits, budget) ? budget.holders : [];
  return notice("bad", h("p.message", {}, budget.refusal), outlook(holders, budget.allowed_at));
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
export function outcomeOf({ error, result, obstacle }) {
  if (!error) return result;
  if (obstacle) return liveRefusal(obstacle);
  const { fields = {}, blocking_runs = [], allowed_at } = error.body;
  if (Object.keys(fields).length) {
    return notice("bad", h("p.message", {}, "Nothing was done. Correct what is marked."));
  }
  return notice("bad", reason(error.body), outlook(blocking_runs, allowed_at));
}
