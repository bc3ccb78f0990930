import { h } from "../lib/dom.js";
import { flowHref, originOfFlow } from "../lib/projects.js";
import { card, table } from "./basics.js";

/**
 * @param {FlowId} flow
 * @param {Tag["props"]} [props]
 */
export const flowLink = (flow, props) => h("a.name", { href: flowHref(flow), ...props }, flow.name);

/** @param {string | null | undefined} origin A project or a folder. */
export const originLine = (origin) => origin && h("p.detail.origin", { title: origin }, origin);

/** @param {FlowSummary} flow */
export const filePath = ({ path }) => h("code", {}, path);

/**
 * For an address that does not say which of these flows it means.
 * @param {FlowSummary[]} flows Of one name.
 * @param {(flow: FlowSummary) => string} linkTo
 */
export function projectChoice(flows, linkTo) {
  const rows = flows.map((flow) => ({
    key: flow.project ?? "",
    cells: [
      [
        h("a.name.whole-row", { href: linkTo(flow), "data-row": true }, originOfFlow(flow)),
        h("p.detail", {}, flow.path),
      ],
      flow.applied ? "Applied" : "Not applied",
    ],
  }));
  return card(`Which project's ${flows[0].name}?`, null, table("projects", ["Project", ""], rows));
}
