import { get, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { localTime } from "../lib/format.js";

import { flowOf, listFlows, tellingOriginOf } from "../lib/projects.js";
import { href, hrefWith } from "../lib/route.js";

import {
  card,
  command,
  empty,
  filterBar,
  heading,
  pager,
  runLink,
  table,
  when,
} from "../parts/basics.js";
import { actionButton } from "../parts/fields.js";

import { flowLink, originLine } from "../parts/projects.js";
import { replayedAs, Replays } from "../parts/replay.js";
import { statusBadge } from "../parts/status.js";

/** @import { Action } from "../lib/action.js" */

const OUTCOMES = {
  All: "",
  Started: "started",
  Queued: "queued",
  Superseded: "superseded",
  Refused: "refused",
  Failed: "failed",
  Missed: "missed",
  Ignored: "ignored",
  Unmatched: "unmatched",
};

/** @param {Trigger} trigger */
function rule(trigger) {
  const text = trigger.at ? localTime(trigger.at) : trigger[trigger.kind];
  const detail = trigger.timezone ?? trigger.path;
  return [
    h("span.chip", {}, trigger.kind),
    " ",
    h("code", {}, text),
    detail && h("p.detail", {}, detail),
  ];
}

/**
 * @param {Action} action
 * @param {Trigger} trigger
 * @param {FlowSummary[]} flows
 */
function triggerRow(action, trigger, flows) {
  const { id, name, status, last_run_id } = trigger;
  const verb = status === "paused" ? "resume" : "pause";
  const onclick = () => action.run(async () => void (await send("POST", ["triggers", id, verb])));
  const cells = [
    h(
      "a.name",
      {
        href: hrefWith({ trigger: id, before: null }),
        title: "Show its deliveries",
        "data-row": true,
      },
      name ?? id,
    ),
    [
      flowLink({ name: trigger.flow, project: trigger.project }, { class: "plain" }),
      originLine(tellingOriginOf(trigger, flows)),
    ],
    rule(trigger),
    statusBadge(status),
    when(trigger.next_run_at),
    last_run_id ? h("a", { href: href(["runs", last_run_id]) }, when(trigger.last_run_at)) : "–",
    status !== "done" &&
      actionButton(action, "small", { key: verb, onclick }, verb === "pause" ? "Pause" : "Resume"),
  ];
  return { key: id, cells };
}

/**
 * @param {Replays} replays
 * @param {Delivery} delivery
 * @param {FlowSummary[]} flows
 */
function deliveryRow(replays, delivery, flows) {
  const { id, trigger_id, flow, run_id, retry_at, replay_of } = delivery;
  const source = [flow, delivery.event, replay_of && `replay of ${replay_of}`].filter(Boolean);

  const cells = [
    h("span.muted", {}, id),
    [
      h(
        "a.name",
        { href: href(["deliveries", String(id)]), "data-row": true },
        delivery.trigger_name ?? trigger_id ?? "No trigger",
      ),
      h("p.detail", {}, source.join(" · ")),
      originLine(tellingOriginOf(delivery, flows)),
    ],
    h("div.inline", {}, statusBadge(delivery.outcome), h("span.muted", {}, delivery.status)),
    [
      run_id ? runLink(run_id) : delivery.message,
      retry_at && h("p.detail", {}, "Next try ", when(retry_at)),
      replayedAs(delivery),
    ],
    when(delivery.created_at),
    replays.button(delivery, "small"),
  ];
  return { key: id, cells };
}

/**
 * @param {Action} action
 * @param {Trigger[]} triggers
 * @param {FlowSummary[]} flows
 */
function triggerList(action, triggers, flows) {
  if (!triggers.length) {
    const example = command("trigger add FLOW --cron @daily");
    return empty(
      "No triggers yet",
      "List some under ",
      h("code", {}, "triggers:"),
      " in a flow, or try ",
      example,
      ".",
    );
  }
  const columns = ["Trigger", "Flow", "Fires on", "Status", "Next", "Last run", ""];
  return table(
    "triggers labelled",
    columns,
    triggers.map((trigger) => triggerRow(action, trigger, flows)),
  );
}

/**
 * @param {Replays} replays
 * @param {Delivery[]} deliveries
 * @param {FlowSummary[]} flows
 */
function deliveryList(replays, deliveries, flows) {
  if (!deliveries.length)
    return empty("No deliveries", "Every firing leaves one, whether or not a run began.");
  const columns = ["#", "Trigger", "Outcome", "Result", "When", ""];
  return table(
    "deliveries",
    columns,
    deliveries.map((delivery) => deliveryRow(replays, delivery, flows)),
  );
}

/** @returns {Page} */
export function triggersPage() {
  const replays = new Replays();
  const { action } = replays;
  return {
    title: "Triggers",
    async load(query) {
      const { trigger, outcome, before } = query;
      /** @type {[{triggers: Trigger[]}, FlowSummary[], {deliveries: Delivery[], next: number | null}]} */
      const [{ triggers }, flows, { deliveries, next }] = await Promise.all([
        get(["triggers"]),
        listFlows(),
        get(["deliveries"], { trigger, outcome, before, limit: 25 }),
      ]);
      await action.followRefusal(flowOf(replays.latest, flows));
      const known = triggers.find(({ id }) => id === trigger);
      const chosen = [known?.name ?? trigger, tellingOriginOf(known, flows)]
        .filter(Boolean)
        .join(" · ");
      const all = hrefWith({ trigger: null, before: null });
      const title = [
        "Deliveries",
        chosen && h("a.chip", { href: all, title: "Show those of every trigger" }, `${chosen} ×`),
      ];
      return () => [
        heading(
          "Triggers",
          "Schedules, events and webhooks. Each starts its flow through the run limits.",
        ),
        h("div.card", {}, triggerList(action, triggers, flows)),
        card(
          title,
          filterBar(query, "outcome", OUTCOMES),
          deliveryList(replays, deliveries, flows),
        ),
        pager(before, next),
        h("div.toast", {}, replays.outcome()),
      ];
    },
  };
}
