import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { command, runLinks, when } from "./basics.js";
import { notice } from "./notices.js";
import { flowLink } from "./projects.js";

/** @returns {Promise<Drain[]>} */
export const loadDrains = async () => (await get(["drains"])).drains;

/**
 * @param {Drain[]} drains
 * @param {FlowId} flow
 */
export const drainsOver = (drains, { name, project }) =>
  drains.filter((drain) => !drain.flow || (drain.flow === name && drain.project === project));

/** @param {string} text */
const shellWord = (text) =>
  /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/**
 * With neither a flow nor an organization, it ends the drain of every organization.
 * @param {Drain} drain
 */
function resumeCommand({ org, flow, project }) {
  if (flow)
    return command(`resume ${flow}`, project ? `--project ${shellWord(project)}` : undefined);
  return h("code.command", {}, "flowctl resume", org && ` --org ${org}`);
}

/** @param {Drain} drain */
export function drainNotice(drain) {
  const { org, flow, project, since, reason, in_flight, runs } = drain;
  const all = org ? "This organization" : "Every organization";
  const named = runs.length > 0 && [": ", runLinks(runs.map(({ id }) => id))];
  return notice(
    "warn",
    h("p", {}, h("strong", {}, flow ? flowLink({ name: flow, project }) : all, " was drained"), [
      " ",
      when(since),
      ", and refuses new runs",
      reason ? [": ", h("q", {}, reason)] : ".",
    ]),
    h(
      "p",
      {},
      `${counted(in_flight, "run")} in flight`,
      named,
      runs.length < in_flight && " and others",
    ),
    h("p", {}, "To end it: ", resumeCommand(drain)),
  );
}
