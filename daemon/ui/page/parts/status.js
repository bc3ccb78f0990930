import { h } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { icon } from "./icons.js";

/** @import { IconName } from "./icons.js" */

/**
 * For runs, steps, attempts, triggers and deliveries. Each has a shape as well as a colour.
 * @type {Record<string, [tone: string, icon: IconName]>}
 */
const LOOKS = {
  RUNNING: ["busy", "spin"],
  RETRYING: ["warn", "again"],
  SLEEPING: ["wait", "clock"],
  PAUSED: ["wait", "pause"],
  WAITING_APPROVAL: ["warn", "ask"],
  SUCCEEDED: ["good", "check"],
  FAILED: ["bad", "cross"],
  CANCELLED: ["idle", "stop"],
  QUEUED: ["wait", "clock"],
  SUPERSEDED: ["idle", "dash"],
  REFUSED: ["warn", "stop"],
  CANCELLING: ["warn", "spin"],
  SKIPPED: ["idle", "dash"],
  active: ["good", "check"],
  paused: ["wait", "pause"],
  done: ["idle", "check"],
  started: ["good", "check"],
  queued: ["wait", "clock"],
  superseded: ["idle", "dash"],
  cancelled: ["idle", "stop"],
  refused: ["warn", "stop"],
  failed: ["bad", "cross"],
  missed: ["warn", "clock"],
  ignored: ["idle", "dash"],
};

/** @param {string} status */
const lookOf = (status) => LOOKS[status] ?? ["idle", "ring"];

/** @param {string} status */
export const toneOf = (status) => lookOf(status)[0];

/** @param {string} status */
export const statusName = (status) =>
  status === "WAITING_APPROVAL" ? "Needs approval" : capitalized(status.toLowerCase());

/** @param {string} status */
export const statusBadge = (status) =>
  h("span.badge", { class: toneOf(status) }, icon(lookOf(status)[1]), statusName(status));

/** @param {string} status */
export const statusIcon = (status) =>
  h(
    "span.mark",
    { class: toneOf(status), role: "img", "aria-label": statusName(status) },
    icon(lookOf(status)[1]),
  );

/** @param {RunSummary} run */
export const statusOfRun = ({ status, finished_at, cancel_requested }) =>
  cancel_requested && !finished_at ? "CANCELLING" : status;

/** @param {Step} step */
export const awaitsAnswer = ({ waiting }) =>
  waiting?.signal !== undefined || waiting?.message !== undefined;
