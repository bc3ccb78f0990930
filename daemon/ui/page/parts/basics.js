import { h } from "../lib/dom.js";
import { localTime, relative, size } from "../lib/format.js";
import { currentOrg, href, hrefWith } from "../lib/route.js";

/** More text than this takes a browser too long to lay out. */
const MOST_JSON_CHARACTERS = 50_000;

/**
 * @param {View} title
 * @param {View} subtitle
 * @param {View[]} actions
 */
export const heading = (title, subtitle, ...actions) =>
  h(
    "div.heading",
    {},
    h("div", {}, h("h1", {}, title), h("p.subtitle", {}, subtitle)),
    h("div.actions", {}, actions),
  );

/**
 * @param {View} title
 * @param {View} aside
 * @param {View[]} content
 */
export const card = (title, aside, ...content) =>
  h("section.card", {}, h("header", {}, h("h2", {}, title), h("div.aside", {}, aside)), content);

/**
 * @param {string} title
 * @param {View[]} help
 */
export const empty = (title, ...help) => h("div.empty", {}, h("h2", {}, title), h("p", {}, help));

/**
 * A command to type, for the organization that is shown.
 * @param {string} words What follows "flowctl".
 * @param {string} [last] What must follow every option.
 */
export function command(words, last) {
  const org = currentOrg() !== "default" && `--org ${currentOrg()}`;
  return h("code.command", {}, ["flowctl", words, org, last].filter(Boolean).join(" "));
}

/**
 * @param {string} id
 * @param {Tag["props"]} [props]
 */
export const runLink = (id, props) => h("a.id", { href: href(["runs", id]), ...props }, id);

/** @param {string[]} ids */
export const runLinks = (ids) => ids.map((id, index) => [index > 0 && ", ", runLink(id)]);

/**
 * Those that there are, with a dot between two.
 * @param {View[]} parts
 */
export const dotted = (...parts) =>
  parts.filter(Boolean).map((part, index) => [index > 0 && " · ", part]);

/** @param {Time | null} time */
export const when = (time) =>
  time ? h("time", { datetime: time, title: localTime(time) }, relative(time)) : "–";

/**
 * On a phone each row becomes a small card, laid out by its table's class.
 * @param {string} kind
 * @param {string[]} columns
 * @param {{key: string | number, cells: View[]}[]} rows
 */
export function table(kind, columns, rows) {
  const head = columns.map((name) => h("th", { scope: "col" }, name));
  const body = rows.map(({ key, cells }) => {
    const labelled = cells.map((cell, index) => h("td", { "data-label": columns[index] }, cell));
    return h("tr", { key }, labelled);
  });
  return h("table", { class: kind }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/**
 * Links for a list that is paged with `before`.
 * @param {string | undefined} before
 * @param {string | number | null} next
 */
export const pager = (before, next) =>
  Boolean(before || next) &&
  h(
    "nav.pager",
    { "aria-label": "Pages" },
    before && h("a.button", { href: hrefWith({ before: null }) }, "Newest"),
    next &&
      h("a.button", { href: hrefWith({ before: next }), onclick: () => scrollTo(0, 0) }, "Older"),
  );

/**
 * Links of which one is the current.
 * @param {string} kind "tabs" or "choices"
 * @param {string} label
 * @param {{name: View, link: string, current: boolean}[]} items
 */
export const linkBar = (kind, label, items) =>
  h(
    "nav",
    { class: kind, "aria-label": label },
    items.map(({ name, link, current }) =>
      h("a", { href: link, "aria-current": current && "true" }, name),
    ),
  );

/**
 * Links that set one key of the query, and go back to a list's first page.
 * @param {Route["query"]} query
 * @param {string} key
 * @param {Record<string, string>} values By the name to show.
 */
export const filterBar = (query, key, values) =>
  linkBar(
    "choices",
    `Filter by ${key}`,
    Object.entries(values).map(([name, value]) => ({
      name,
      link: hrefWith({ [key]: value, before: null }),
      current: (query[key] ?? "") === value,
    })),
  );

/**
 * @param {unknown} value
 * @param {string} whole The command that prints all of it.
 */
export function jsonBlock(value, whole) {
  const text = JSON.stringify(value ?? null, null, 2);
  if (text === "null" || text === "{}") return h("p.pad.muted", {}, "None");
  const cut = text.length > MOST_JSON_CHARACTERS;
  return [
    h("pre.json", { tabindex: 0 }, text.slice(0, MOST_JSON_CHARACTERS)),
    cut &&
      h("p.pad.muted", {}, `The start of ${size(text.length)}. `, command(whole), " has it all."),
  ];
}
