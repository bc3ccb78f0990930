import { Action } from "../lib/action.js";
import { get, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { localTime } from "../lib/format.js";
import { href, hrefWith } from "../lib/route.js";
import {
  card,
  command,
  empty,
  filterBar,
  flowLink,
  heading,
  pager,
  runLink,
  table,
  when,
} from "../parts/basics.js";
import { actionButton } from "../parts/fields.js";
import { outcomeOf } from "../parts/notices.js";
import { statusBadge } from "../parts/status.js";

const OUTCOMES = {
  All: "",
  Started: "started",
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
 */
function triggerRow(action, trigger) {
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
    flowLink(trigger.flow, { class: "plain" }),
    rule(trigger),
    statusBadge(status),
    when(trigger.next_run_at),
    last_run_id ? h("a", { href: href(["runs", last_run_id]) }, when(trigger.last_run_at)) : "–",
    status !== "done" &&
      actionButton(action, "small", { onclick }, verb === "pause" ? "Pause" : "Resume"),
  ];
  return { key: id, cells };
}

/** @param {number} id */
async function replay(id) {
  /** @type {Delivery} */
  const { run_id, message } = await send("POST", ["deliveries", id, "replay"]);
  return h("p", {}, `Replayed delivery ${id}: `, run_id ? runLink(run_id) : message);
}

/**
 * @param {Action} action
 * @param {Delivery} delivery
 */
function deliveryRow(action, delivery) {
  const { id, trigger_id, flow, run_id, retry_at, replay_of } = delivery;
  const source = [flow, delivery.event, replay_of && `replay of ${replay_of}`].filter(Boolean);
  const onclick = () => action.run(() => replay(id));
  const cells = [
    h("span.muted", {}, id),
    [
      h("span.name", {}, delivery.trigger_name ?? trigger_id ?? "No trigger"),
      h("p.detail", {}, source.join(" · ")),
    ],
    h("div.inline", {}, statusBadge(delivery.outcome), h("span.muted", {}, delivery.status)),
    [
      run_id ? runLink(run_id) : delivery.message,
      retry_at && h("p.detail", {}, "Next try ", when(retry_at)),
    ],
    when(delivery.created_at),
    trigger_id && actionButton(action, "small", { onclick }, "Replay"),
  ];
  return { key: id, cells };
}

/**
 * @param {Action} action
 * @param {Trigger[]} triggers
 */
function triggerList(action, triggers) {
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
    "triggers",
    columns,
    triggers.map((trigger) => triggerRow(action, trigger)),
  );
}

/**
 * @param {Action} action
 * @param {Delivery[]} deliveries
 */
function deliveryList(action, deliveries) {
  if (!deliveries.length)
    return empty("No deliveries", "Every firing leaves one, whether or not a run began.");
  const columns = ["#", "Trigger", "Outcome", "Result", "When", ""];
  return table(
    "deliveries",
    columns,
    deliveries.map((delivery) => deliveryRow(action, delivery)),
  );
}

/** @returns {Page} */
export function triggersPage() {
  const action = new Action();
  return {
    title: "Triggers",
    async load(query) {
      const { trigger, outcome, before } = query;
      /** @type {[{triggers: Trigger[]}, {deliveries: Delivery[], next: number | null}]} */
      const [{ triggers }, { deliveries, next }] = await Promise.all([
        get(["triggers"]),
        get(["deliveries"], { trigger, outcome, before, limit: 25 }),
      ]);
      const chosen = triggers.find(({ id }) => id === trigger)?.name ?? trigger;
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
        h("div.card", {}, triggerList(action, triggers)),
        card(title, filterBar(query, "outcome", OUTCOMES), deliveryList(action, deliveries)),
        pager(before, next),
        h("div.toast", {}, outcomeOf(action)),
      ];
    },
  };
}
