/** @type {[string, number][]} */
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];

/**
 * Such as ["1h", "30m"].
 * @param {number} seconds
 */
function parts(seconds) {
  return UNITS.map(([unit, length], index) => {
    const within = index ? seconds % UNITS[index - 1][1] : seconds;
    return within >= length ? Math.floor(within / length) + unit : "";
  });
}

/**
 * The two largest units: "850ms", "4.2s", "3m 10s".
 * @param {number} milliseconds
 */
export function duration(milliseconds) {
  if (milliseconds < 1000) return `${Math.max(Math.round(milliseconds), 0)}ms`;
  if (milliseconds < 9950) return `${Number((milliseconds / 1000).toFixed(1))}s`;
  const all = parts(Math.round(milliseconds / 1000));
  const first = all.findIndex(Boolean);
  return all
    .slice(first, first + 2)
    .join(" ")
    .trim();
}

/**
 * As a flow's file would have it, with nothing rounded: "1h30m", "0.5".
 * @param {number} seconds
 */
export const exactDuration = (seconds) =>
  (Number.isInteger(seconds) && parts(seconds).join("")) || String(seconds);

/**
 * The time that something took, or has taken so far.
 * @param {Span} span
 */
export function elapsed({ started_at, finished_at }) {
  if (!started_at) return "";
  const start = Date.parse(started_at);
  if (finished_at) return duration(Date.parse(finished_at) - start);
  return duration(Math.max(Math.floor((Date.now() - start) / 1000), 1) * 1000);
}

/**
 * Whole seconds that are left; empty once the time has come.
 * @param {Time | number} time
 */
export function countdown(time) {
  const seconds = Math.ceil((new Date(time).getTime() - Date.now()) / 1000);
  return seconds > 0 ? duration(seconds * 1000) : "";
}

/** @param {Time} time */
export function relative(time) {
  if (countdown(time)) return `in ${countdown(time)}`;
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 5 ? "just now" : `${parts(seconds).find(Boolean)} ago`;
}

const LOCAL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

/** @param {Time} time */
export const localTime = (time) => LOCAL_TIME.format(new Date(time));

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${["B", "kB", "MB", "GB"][power]}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {RunLimits} limits */
export function limitsInWords(limits) {
  const { max_concurrent_runs: slots, max_runs_per_window: runs, cooldown_seconds: rest } = limits;
  return [
    slots ? `${slots} at once` : "",
    runs ? `${runs} per ${exactDuration(limits.window_seconds)}` : "",
    rest ? `${duration(rest * 1000)} apart` : "",
    limits.on_limit === "refuse" ? "" : `then ${limits.on_limit}`,
  ].filter(Boolean);
}

/** @param {unknown} value */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
