// From the texts of the Settings form to a change of run limits.

import { ApiError } from "./api.js";
import { exactDuration } from "./format.js";

/** @typedef {"max_concurrent_runs" | "cooldown_seconds" | "max_runs_per_window" | "window_seconds"} LimitName */

/** @type {Record<LimitName, string>} */
export const LABELS = {
  max_concurrent_runs: "Max concurrent runs",
  cooldown_seconds: "Cooldown",
  max_runs_per_window: "Max runs per window",
  window_seconds: "Window",
};

export const POLICY_LABEL = "A start that does not fit";

export const LIMIT_NAMES = /** @type {LimitName[]} */ (Object.keys(LABELS));

/** Anything above these is a slip of the hand. */
const MOST_RUNS = 1_000_000;
const MOST_DAYS = 366;

/** @type {Record<string, number>} */
const UNIT_SECONDS = { ms: 0.001, s: 1, "": 1, m: 60, h: 3600, d: 86400 };

/**
 * Empty for no limit.
 * @param {RunLimits} limits
 * @param {LimitName} name
 */
export function limitText(limits, name) {
  if (!limits[name]) return "";
  return name.endsWith("_seconds") ? exactDuration(limits[name]) : String(limits[name]);
}

/**
 * NaN for what is no duration.
 * @param {string} text
 */
function secondsIn(text) {
  if (!/^(\d+(\.\d+)?(ms|s|m|h|d))+$|^\d+(\.\d+)?$/.test(text)) return NaN;
  const parts = [...text.matchAll(/([\d.]+)([a-z]*)/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_SECONDS[unit], 0);
}

/**
 * @param {LimitName} name
 * @param {string} text
 */
function problemWith(name, text) {
  const [wanted, fits] = name.endsWith("_seconds")
    ? [
        `a time such as 30s or 1h30m, of at most ${MOST_DAYS} days`,
        secondsIn(text) <= MOST_DAYS * 86400,
      ]
    : [
        `a whole number up to ${MOST_RUNS.toLocaleString("en")}`,
        /^\d+$/.test(text) && Number(text) <= MOST_RUNS,
      ];
  return text && !fits && `${LABELS[name]} must be ${wanted}. Leave it empty for no limit.`;
}

/** @param {Record<string, string>} fields */
const refusal = (fields) =>
  new ApiError(400, { code: "invalid", message: Object.values(fields)[0], fields });

/**
 * Only what was edited, as all that is sent gets pinned. Throws where a text is no such limit.
 * @param {RunLimits} limits
 * @param {Record<string, string>} values
 */
export function limitEdits(limits, values) {
  /** @type {Partial<Record<LimitName, number>>} */
  const edits = {};
  /** @type {Record<string, string>} */
  const problems = {};
  for (const name of LIMIT_NAMES) {
    const text = values[name].trim();
    if (text === limitText(limits, name)) continue;
    const problem = problemWith(name, text);
    if (problem) problems[name] = problem;
    else edits[name] = text ? Number(secondsIn(text).toFixed(3)) : 0;
  }
  if (edits.window_seconds === 0 && edits.max_runs_per_window) {
    problems.window_seconds =
      "Window is needed to count Max runs per window. Give one, such as 1h.";
  } else if (edits.window_seconds === 0) {
    delete edits.window_seconds;
    if (limits.max_runs_per_window) edits.max_runs_per_window = 0;
  }
  if (Object.keys(problems).length) throw refusal(problems);
  return edits;
}

/**
 * Puts the daemon's refusal in the form's words. The form has no field for other keys.
 * @param {unknown} thrown
 * @returns {never}
 */
export function rethrowWithLabels(thrown) {
  const { status, body } = ApiError.from(thrown);
  const labelled = (/** @type {string} */ text) =>
    LIMIT_NAMES.reduce((words, name) => words.replaceAll(name, LABELS[name]), text).replaceAll(
      "on_limit",
      POLICY_LABEL,
    );
  const fields = Object.entries(body.fields ?? {})
    .filter(([name]) => name in LABELS)
    .map(([name, text]) => [name, labelled(text)]);
  const message = labelled(body.message);
  throw new ApiError(status, { ...body, message, fields: Object.fromEntries(fields) });
}
