import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { countdown } from "../lib/format.js";
import { tellingOriginOf } from "../lib/projects.js";
import { card, command, dotted, runLink, table, when } from "./basics.js";
import { flowLink, originLine } from "./projects.js";

const MOST_REQUESTS = 100;

/** @type {Record<string, string>} */
const OBSTACLES = {
  max_concurrent_runs: "A slot",
  max_runs_per_window: "The window",
  cooldown_seconds: "The cooldown",
  debounce_seconds: "Its debounce",
  drain: "The drain to end",
};

/**
 * @param {import("../lib/route.js").Query} [query]
 * @returns {Promise<QueuePage>}
 */
export const loadQueue = (query) => get(["queue"], { ...query, limit: MOST_REQUESTS });

/**
 * @param {QueuePage["requests"][number]} request
 * @param {FlowSummary[]} flows
 */
function requestRow(request, flows) {
  const { id, flow, project = null, key, limit, allowed_at } = request;
  const left = allowed_at && countdown(allowed_at);
  const cells = [
    [
      flowLink({ name: flow, project }),
      key !== null && [" ", h("span.chip", {}, key)],
      originLine(tellingOriginOf({ flow, project }, flows)),
    ],
    request.position,
    runLink(id, { "data-row": true }),
    dotted(OBSTACLES[limit] ?? "Its turn", left && `${left} at least`),
    dotted(request.trigger, request.asked_by, request.attached && "attached"),
    when(request.queued_at),
  ];
  return { key: id, cells };
}

/**
 * The requests that wait to become runs.
 * @param {QueuePage} queue
 * @param {FlowSummary[]} flows
 */
export const queueCard = ({ requests, next }, flows) =>
  requests.length > 0 &&
  card(
    "Queue",
    next && [`The first ${requests.length}. For all: `, command("queue")],
    table(
      "queue labelled",
      ["Flow", "Place", "Request", "Waits for", "Asked by", "Since"],
      requests.map((request) => requestRow(request, flows)),
    ),
  );
