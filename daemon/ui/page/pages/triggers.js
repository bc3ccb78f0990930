import { Action } from "../lib/action.js";
import { get, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { localTime } from "../lib/format.js";
import { flowsNamed, listFlows, onlyFlow, tellingOrigin } from "../lib/projects.js";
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
import { outcomeOf } from "../parts/notices.js";
import { flowLink, originLine } from "../parts/projects.js";
import { statusBadge } from "../parts/status.js";

/** @typedef {Trigger & {owner: FlowId, origin: string | null}} OwnedTrigger */

const OUTCOMES = {
  All: "",
  Started: "started",
  Refused: "refused",
  Failed: "failed",
  Missed: "missed",
  Ignored: "ignored",
  Unmatched: "unmatched",
};

/**
 * A trigger gives only its flow's name, so flows that share one are each asked for their own.
 * @returns {Promise<OwnedTrigger[]>}
 */
async function loadTriggers() {
  /** @type {[{triggers: Trigger[]}, FlowSummary[]]} */
  const [{ triggers }, flows] = await Promise.all([get(["triggers"]), listFlows()]);
  const triggered = flows.filter(({ name }) => triggers.some(({ flow }) => flow === name));
  const lists = triggered.map(async (owner) => {
    /** @type {Trigger[]} */
    const own =
      flowsNamed(flows, owner.name).length > 1
        ? (await get(["triggers"], onlyFlow(owner))).triggers
        : triggers.filter(({ flow }) => flow === owner.name);
    return own.map((trigger) => ({ ...trigger, owner, origin: tellingOrigin(owner, flows) }));
  });
  const byId = new Map((await Promise.all(lists)).flat().map((trigger) => [trigger.id, trigger]));
  return triggers.flatMap(({ id }) => byId.get(id) ?? []);
}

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
 * @param {OwnedTrigger} trigger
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
    [flowLink(trigger.owner, { class: "plain" }), originLine(trigger.origin)],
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
 * @param {OwnedTrigger[]} triggers
 */
function deliveryRow(action, delivery, triggers) {
  const { id, trigger_id, flow, run_id, retry_at, replay_of } = delivery;
  const source = [flow, delivery.event, replay_of && `replay of ${replay_of}`].filter(Boolean);
  const onclick = () => action.run(() => replay(id));
  const cells = [
    h("span.muted", {}, id),
    [
      h("span.name", {}, delivery.trigger_name ?? trigger_id ?? "No trigger"),
      h("p.detail", {}, source.join(" · ")),
      originLine(triggers.find((trigger) => trigger.id === trigger_id)?.origin),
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
 * @param {OwnedTrigger[]} triggers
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
 * @param {OwnedTrigger[]} triggers
 */
function deliveryList(action, deliveries, triggers) {
  if (!deliveries.length)
    return empty("No deliveries", "Every firing leaves one, whether or not a run began.");
  const columns = ["#", "Trigger", "Outcome", "Result", "When", ""];
  return table(
    "deliveries",
    columns,
    deliveries.map((delivery) => deliveryRow(action, delivery, triggers)),
  );
}

/** @returns {Page} */
export function triggersPage() {
  const action = new Action();
  return {
    title: "Triggers",
    async load(query) {
      const { trigger, outcome, before } = query;
      /** @type {[OwnedTrigger[], {deliveries: Delivery[], next: number | null}]} */
      const [triggers, { deliveries, next }] = await Promise.all([
        loadTriggers(),
        get(["deliveries"], { trigger, outcome, before, limit: 25 }),
      ]);
      const known = triggers.find(({ id }) => id === trigger);
      const chosen = [known?.name ?? trigger, known?.origin].filter(Boolean).join(" · ");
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
        card(
          title,
          filterBar(query, "outcome", OUTCOMES),
          deliveryList(action, deliveries, triggers),
        ),
        pager(before, next),
        h("div.toast", {}, outcomeOf(action)),
      ];
    },
  };
}
