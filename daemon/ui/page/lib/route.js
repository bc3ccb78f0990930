// The whole address is in the fragment, as in #/runs/ID?org=web, so no part of it reaches a log.

/** @typedef {Record<string, string | number | null | undefined>} Query */

/** @returns {Route} */
export function currentRoute() {
  const [path, query] = location.hash.slice(1).split("?");
  return {
    path: path.split("/").filter(Boolean).map(unescapeSegment),
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

/**
 * Unlike decodeURIComponent, it takes a stray percent sign.
 * @param {string} segment
 */
const unescapeSegment = (segment) => new URLSearchParams(`=${segment}`).get("") ?? "";

/** @type {Route} */
let route = currentRoute();

/** Reads the address again, after it has changed. */
export const followAddress = () => (route = currentRoute());

export const currentOrg = () => route.query.org ?? "default";

/**
 * @param {(string | number)[]} path
 * @param {Query} [query] Empty values are left out, but for `project`: that is the unknown one.
 */
export function address(path, query = {}) {
  const given = Object.entries(query).filter(
    ([key, value]) => value || value === 0 || (key === "project" && value === ""),
  );
  const search = String(new URLSearchParams(given.map(([key, value]) => [key, String(value)])));
  return `/${path.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

/**
 * A link within the current organization.
 * @param {string[]} path
 * @param {Query} [query]
 */
export const href = (path, query) => `#${address(path, { org: route.query.org, ...query })}`;

/**
 * A link to this page with part of its query changed.
 * @param {Query} changes
 */
export const hrefWith = (changes) => href(route.path, { ...route.query, ...changes });

/** @param {string} link */
export const go = (link) => location.assign(link);

/**
 * Changes part of the query, with no new entry in the history and no load.
 * @param {Query} changes
 */
export function amendAddress(changes) {
  history.replaceState(history.state, "", hrefWith(changes));
  followAddress();
}
