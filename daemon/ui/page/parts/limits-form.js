import { ApiError, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exactDuration } from "../lib/format.js";
import { flowHref, inProject } from "../lib/projects.js";
import { card } from "./basics.js";
import { actionButton, field } from "./fields.js";
import { notice, outcomeOf } from "./notices.js";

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
 * @param {FlowId} flow
 * @param {number} version
 */
const versionLink = (flow, version) =>
  h("a", { href: flowHref(flow, "versions", { to: version }) }, `version ${version}`);

/**
 * The form has no field for `key`, so a problem that is put there shows as a message.
 * @param {unknown} thrown
 */
function withoutKeyField(thrown) {
  const { status, body } = ApiError.from(thrown);
  throw new ApiError(status, body.fields?.key ? { ...body, fields: {} } : body);
}

/**
 * Sends only what was edited, as all that is sent gets pinned. Whatever is not a number goes as
 * text, for the daemon to judge.
 * @param {FlowId} flow
 * @param {RunLimits} limits
 * @param {Record<string, string>} values
 */
async function save(flow, limits, values) {
  const edits = FIELDS.flatMap(({ name }) => {
    const text = values[name].trim();
    if (text === textOf(limits, name)) return [];
    return [[name, /^-?\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : text]];
  });
  if (!edits.length) return "Nothing was changed, so nothing was saved or pinned.";
  /** @type {Limits} */
  const { version } = await send(
    "PATCH",
    ["flows", flow.name, "limits"],
    Object.fromEntries(edits),
    inProject(flow),
  ).catch(withoutKeyField);
  return h(
    "p",
    {},
    "Saved as ",
    versionLink(flow, version),
    ". The next start is checked against it.",
  );
}

/** @param {FlowId} flow */
async function reset(flow) {
  /** @type {Limits} */
  const { version } = await send("DELETE", ["flows", flow.name, "limits"], {}, inProject(flow));
  return h("p", {}, "The limits are reset, and ", versionLink(flow, version), " is current.");
}

/**
 * @param {Action} action
 * @param {FlowId} flow
 * @param {Limits} limits
 */
function pinnedNotice(action, flow, { pinned, run_limits }) {
  const pins = FIELDS.filter(({ name }) => name in pinned).map(
    ({ name, label }) => `${label.toLowerCase()} ${textOf(run_limits, name)}`,
  );
  if (pinned.key) pins.push(`key ${pinned.key}`);
  if (pinned.key === null && !pins.length) pins.push("no key");
  const onclick = () => action.run(() => reset(flow));
  return (
    pins.length > 0 &&
    notice(
      "idle",
      h(
        "div.inline",
        {},
        h(
          "p.grow",
          {},
          h("strong", {}, `Pinned: ${pins.join(", ")}. `),
          "What is pinned binds every run of this flow, from any file or version.",
        ),
        actionButton(action, "danger", { type: "button", onclick }, "Reset to the file's limits"),
      ),
    )
  );
}

/**
 * @param {Action} action
 * @param {FlowId} flow
 * @param {Limits} limits
 */
export function limitsForm(action, flow, limits) {
  const { run_limits, pinned } = limits;
  const fields = FIELDS.map(({ name, label, hint }) =>
    field(
      action,
      { name, hint, label: [label, name in pinned && h("span.muted", {}, " pinned")] },
      h("input", { ".value": textOf(run_limits, name) }),
    ),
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
      pinnedNotice(action, flow, limits),
      h("div.pair", {}, fields),
      outcomeOf(action),
      h(
        "div.inline",
        {},
        actionButton(action, "primary", {}, "Save as a new version"),
        h(
          "span.hint",
          {},
          "What you change is pinned until it is reset. Applying a file does not undo it.",
        ),
      ),
    ),
  );
}
