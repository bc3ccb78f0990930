import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exactDuration } from "../lib/format.js";
import { href } from "../lib/route.js";
import { card } from "./basics.js";
import { actionButton, field } from "./fields.js";
import { outcomeOf } from "./notices.js";

/** @import { Action } from "../lib/action.js" */

/** @type {{name: Exclude<keyof RunLimits, "key">, label: string, hint: string}[]} */
const FIELDS = [
  {
    name: "max_concurrent_runs",
    label: "Max concurrent runs",
    hint: "Runs in progress at once, paused ones too. 0 is no limit.",
  },
  {
    name: "cooldown_seconds",
    label: "Cooldown",
    hint: "The least time between two starts, such as 30s or 5m. 0 is none.",
  },
  {
    name: "max_runs_per_window",
    label: "Max runs per window",
    hint: "Runs that may start within the window, however they end. 0 is no limit.",
  },
  {
    name: "window_seconds",
    label: "Window",
    hint: "How far back those starts count, such as 1h or 1d.",
  },
];

/**
 * @param {RunLimits} limits
 * @param {(typeof FIELDS)[number]["name"]} name
 */
const textOf = (limits, name) =>
  name.endsWith("_seconds") ? exactDuration(limits[name]) : String(limits[name]);

/**
 * Sends only what was edited. Whatever is not a number goes as text, for the daemon to judge.
 * @param {string} flow
 * @param {RunLimits} limits
 * @param {Record<string, string>} values
 */
async function save(flow, limits, values) {
  const edits = FIELDS.flatMap(({ name }) => {
    const text = values[name].trim();
    if (text === textOf(limits, name)) return [];
    return [[name, /^-?\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : text]];
  });
  if (!edits.length) return "These are the current limits already.";
  /** @type {Limits} */
  const { version } = await send("PATCH", ["flows", flow, "limits"], Object.fromEntries(edits));
  const link = h(
    "a",
    { href: href(["flows", flow, "versions"], { to: version }) },
    `version ${version}`,
  );
  return h("p", {}, "Saved as ", link, ". The next start is checked against it.");
}

/**
 * @param {Action} action
 * @param {string} flow
 * @param {Limits} limits
 */
export function limitsForm(action, flow, { run_limits }) {
  const fields = FIELDS.map((about) =>
    field(action, about, h("input", { ".value": textOf(run_limits, about.name) })),
  );
  const split = run_limits.key && [
    " Each value of ",
    h("code", {}, run_limits.key),
    " has a budget of its own.",
  ];
  return card(
    "Run Limits",
    null,
    h(
      "form.stack.pad",
      { onsubmit: action.submit((values) => save(flow, run_limits, values)) },
      h("p.muted", {}, "A start that would pass a limit is refused, not queued.", split),
      h("div.pair", {}, fields),
      outcomeOf(action),
      h(
        "div.inline",
        {},
        actionButton(action, "primary", {}, "Save as a new version"),
        h(
          "span.hint",
          {},
          "The flow's file is not changed: applying it again restores its limits.",
        ),
      ),
    ),
  );
}
