// Several projects may each have a flow of one name, so a name alone addresses none of them.

import { get } from "./api.js";
import { currentOrg, href } from "./route.js";

/**
 * @param {import("./route.js").Query} [query]
 * @returns {Promise<FlowSummary[]>}
 */
export const listFlows = async (query) => (await get(["flows"], query)).flows;

/** @param {string} name */
export const isShared = (name) => name.startsWith("shared/") || currentOrg() === "shared";

/** @param {string} name */
export const isExec = (name) => /^(shared\/)?exec:/.test(name);

/**
 * For a query or a body, in which an empty project is the unknown one.
 * @param {FlowId} flow
 */
export const inProject = ({ project }) => ({ project: project ?? "" });

/**
 * The query that narrows a list to one flow.
 * @param {FlowId} flow
 */
export const onlyFlow = (flow) => ({ flow: flow.name, ...inProject(flow) });

/**
 * @param {FlowId} flow
 * @param {string} [tab]
 * @param {import("./route.js").Query} [query]
 */
export const flowHref = (flow, tab = "", query = {}) =>
  href(["flows", flow.name, tab].filter(Boolean), { ...inProject(flow), ...query });

/** @param {string} path */
const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 1));

/**
 * Its project, or its folder where that is unknown. An `exec:` flow is one for every folder.
 * @param {FlowSummary} flow
 */
export const originOfFlow = ({ name, project, path }) =>
  isExec(name) ? null : (project ?? folderOf(path));

/** @param {RunSummary} run */
export const originOfRun = ({ project, folder }) => project ?? folder;

/**
 * @param {FlowSummary[]} flows
 * @param {string} name
 */
export const flowsNamed = (flows, name) => flows.filter((flow) => flow.name === name);

/**
 * A flow's origin, where another has its name.
 * @param {FlowSummary} flow
 * @param {FlowSummary[]} flows
 */
export const tellingOrigin = (flow, flows) =>
  flowsNamed(flows, flow.name).length > 1 ? originOfFlow(flow) : null;

/**
 * A run's origin, where a flow or another of the runs has its name and another origin.
 * @param {RunSummary} run
 * @param {RunSummary[]} runs
 * @param {FlowSummary[]} flows
 */
export function tellingOriginOfRun(run, runs, flows) {
  const own = originOfRun(run);
  const others = [
    ...runs.filter(({ flow }) => flow === run.flow).map(originOfRun),
    ...flowsNamed(flows, run.flow).map(originOfFlow),
  ];
  return others.some((other) => other && other !== own) ? own : null;
}

/**
 * A run has the project that its folder had then. One that is unknown, or only a path, changes
 * when the folder gains a repository or an origin, and the flow goes with the folder.
 * @param {RunSummary} run
 * @param {FlowSummary[]} flows
 * @returns {FlowId}
 */
export function flowOfRun({ flow: name, project, folder }, flows) {
  if (isExec(name)) return { name, project: null };
  const lasting = project && !project.startsWith("/");
  const beside = flowsNamed(flows, name).find(({ path }) => folderOf(path) === folder);
  return !lasting && beside ? beside : { name, project };
}

/**
 * The flow of a trigger or a delivery, unless it has none or that has been deleted.
 * @param {{flow: string | null, project: string | null} | undefined} owned
 * @param {FlowSummary[]} flows
 */
export const flowOf = (owned, flows) =>
  flows.find(({ name, project }) => name === owned?.flow && project === owned.project);

/**
 * @param {Parameters<typeof flowOf>[0]} owned
 * @param {FlowSummary[]} flows
 */
export function tellingOriginOf(owned, flows) {
  const flow = flowOf(owned, flows);
  return flow ? tellingOrigin(flow, flows) : owned?.project;
}
