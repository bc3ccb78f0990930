import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { localTime } from "../lib/format.js";
import { flowOf, listFlows } from "../lib/projects.js";
import { href } from "../lib/route.js";

import { card, heading, jsonBlock, runLink, when } from "../parts/basics.js";
import { flowLink } from "../parts/projects.js";
import { replayedAs, Replays } from "../parts/replay.js";
import { statusBadge } from "../parts/status.js";

/**
 * @param {Delivery} delivery
 * @param {FlowId | undefined} flow
 */
function details(delivery, flow) {
  const { trigger_id: trigger, run_id, replay_of, scheduled_at, retry_at } = delivery;
  const code = (/** @type {string | null} */ text) => text && h("code", {}, text);
  const name = delivery.trigger_name ?? trigger;
  const facts = {
    Trigger: trigger ? h("a", { href: href(["triggers"], { trigger }) }, name) : "None took it",
    Flow: flow ? flowLink(flow) : delivery.flow,
    Event: code(delivery.event),
    "Sender's id": code(delivery.event_id),
    Receipt: code(delivery.receipt_id),
    Received: localTime(delivery.created_at),
    "Scheduled for": scheduled_at && localTime(scheduled_at),
    "Replay of": replay_of && h("a", { href: href(["deliveries", `${replay_of}`]) }, replay_of),
    Status: delivery.status,
    Result: [run_id ? runLink(run_id) : delivery.message, replayedAs(delivery)],
    "Next try": retry_at && when(retry_at),
  };
  const rows = Object.entries(facts).map(
    ([term, value]) => Boolean(value) && [h("dt", {}, term), h("dd", {}, value)],
  );
  return h("dl.pad", {}, rows);
}

/**
 * @param {string} id
 * @returns {Page}
 */
export function deliveryPage(id) {
  const replays = new Replays();
  const title = `Delivery ${id}`;
  return {
    title,
    async load() {
      /** @type {[Delivery, FlowSummary[]]} */
      const [delivery, flows] = await Promise.all([get(["deliveries", id]), listFlows()]);
      const flow = flowOf(delivery, flows);
      await replays.action.followRefusal(flow);
      return () => [
        heading(
          [title, statusBadge(delivery.outcome)],
          [`${delivery.kind} · `, when(delivery.created_at)],
          replays.button(delivery, ""),
        ),
        replays.outcome(),
        h(
          "div.columns.run",
          {},
          card("Details", null, details(delivery, flow)),
          card("Payload", null, jsonBlock(delivery.payload, `deliveries show ${id} --json`)),
        ),
      ];
    },
  };
}
