import { Action } from "../lib/action.js";
import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import {
  LABELS,
  LIMIT_NAMES,
  limitEdits,
  limitText,
  POLICY_LABEL,
  rethrowWithLabels,
} from "../lib/limit-edits.js";
import { flowHref, inProject, isShared } from "../lib/projects.js";
import { card } from "./basics.js";
import { Confirmation } from "./confirmation.js";
import { actionButton, field, select } from "./fields.js";
import { notice, outcomeOf } from "./notices.js";

const HINTS = {
  max_concurrent_runs: "Runs in progress at once, paused ones too.",
  cooldown_seconds: "The least time between two starts, such as 30s or 5m.",
  max_runs_per_window: "Runs that may start within the window, however they end.",
  window_seconds: "How far back those starts count, such as 1h or 1d.",
};

const POLICIES = [
  ["refuse", "Is refused"],
  ["queue", "Waits its turn"],
  ["latest", "Waits, and supersedes the one before"],
  ["cancel_older", "Cancels the oldest run in its way"],
];

const FOR_EVERYONE = {
  title: "Change it for every organization?",
  detail: "Each of them that runs this flow gets these limits.",
  yes: "Yes, for all of them",
  no: "Leave it",
};

/**
 * The new version may be one that was current before, so the link names both.
 * @param {FlowId} flow
 * @param {number} from
 * @param {number} to
 */
const changeLink = (flow, from, to) =>
  h("a", { href: flowHref(flow, "versions", { from, to }) }, `version ${to}`);

/**
 * @param {FlowId} flow
 * @param {Limits} limits
 * @param {Record<string, string>} values
 */
async function save(flow, limits, values) {
  const { on_limit } = values;
  const policy = on_limit === limits.run_limits.on_limit ? {} : { on_limit };
  const edits = { ...limitEdits(limits.run_limits, values), ...policy };
  if (!Object.keys(edits).length) {
    return notice("idle", "Nothing was changed, so nothing was saved or pinned.");
  }
  const path = ["flows", flow.name, "limits"];
  /** @type {Limits} */
  const { version } = await send("PATCH", path, edits, inProject(flow)).catch(rethrowWithLabels);
  const link = changeLink(flow, limits.version, version);
  return notice("good", h("p", {}, "Saved as ", link, ". The next start is checked against it."));
}

/**
 * @param {FlowId} flow
 * @param {Limits} limits
 */
async function reset(flow, limits) {
  /** @type {Limits} */
  const { version } = await send("DELETE", ["flows", flow.name, "limits"], {}, inProject(flow));
  const link = changeLink(flow, limits.version, version);
  return notice("good", h("p", {}, "The limits are reset, and ", link, " is current."));
}

/** @param {Limits} limits */
function pinsInWords({ pinned, run_limits }) {
  const pins = LIMIT_NAMES.filter((name) => name in pinned).map(
    (name) => `${LABELS[name].toLowerCase()} ${limitText(run_limits, name) || "off"}`,
  );
  if (pinned.on_limit) pins.push(`at a limit ${pinned.on_limit}`);
  if (pinned.key) pins.push(`key ${pinned.key}`);
  if (pinned.key === null && !pins.length) pins.push("no key");
  return pins.join(", ");
}

export class LimitsForm {
  #action = new Action();
  #confirmation = new Confirmation();

  /**
   * @param {FlowId} flow
   * @param {() => void} change
   */
  #propose(flow, change) {
    this.#confirmation.ask(isShared(flow.name) && FOR_EVERYONE, change);
  }

  /**
   * @param {FlowId} flow
   * @param {Limits} limits
   */
  #pinnedNotice(flow, limits) {
    const pins = pinsInWords(limits);
    const onclick = () => this.#propose(flow, () => this.#action.run(() => reset(flow, limits)));
    const words = h(
      "p.grow",
      {},
      h("strong", {}, `Pinned: ${pins}. `),
      "What is pinned binds every run of this flow, from any file or version.",
    );
    const props = { type: "button", onclick };
    const button = actionButton(this.#action, "danger", props, "Reset to the file's limits");
    return pins && notice("idle", h("div.inline", {}, words, button));
  }

  /** @param {Limits} limits */
  #fields({ run_limits, pinned }) {
    return LIMIT_NAMES.map((name) => {
      const label = [LABELS[name], name in pinned && h("span.muted", {}, " pinned")];
      const control = h("input", {
        ".value": limitText(run_limits, name),
        placeholder: "No limit",
      });
      return field(this.#action, { name, label, hint: HINTS[name] }, control);
    });
  }

  /**
   * @param {FlowId} flow
   * @param {Limits} limits
   */
  view(flow, limits) {
    const action = this.#action;
    const { key } = limits.run_limits;
    const submit = action.submit((values) => save(flow, limits, values));
    const onsubmit = (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      this.#propose(flow, () => submit(event));
    };
    const split = key && ["Each value of ", h("code", {}, key), " has a budget of its own."];
    const lasting =
      "What you change is pinned until it is reset. Applying a file does not undo it.";
    const form = h(
      "form.stack.pad",
      { onsubmit },
      isShared(flow.name) &&
        notice("warn", "This flow is shared. A change here applies to every organization."),
      split && h("p.muted", {}, split),
      this.#pinnedNotice(flow, limits),
      h(
        "div.pair",
        {},
        this.#fields(limits),
        field(
          action,
          { name: "on_limit", label: POLICY_LABEL },
          select(POLICIES, limits.run_limits.on_limit),
        ),
      ),
      h(
        "div.inline",
        {},
        actionButton(action, "primary", {}, "Save as a new version"),
        h("span.hint", {}, lasting),
      ),
      this.#confirmation.view() ?? outcomeOf(action),
    );
    return card("Run Limits", null, form);
  }
}
