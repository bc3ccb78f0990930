import { get } from "../lib/api.js";
import { diffLines } from "../lib/diff.js";
import { h, valueOf } from "../lib/dom.js";
import { counted, limitsInWords } from "../lib/format.js";
import { inProject } from "../lib/projects.js";
import { go, hrefWith } from "../lib/route.js";
import { card, when } from "./basics.js";
import { select } from "./fields.js";

/** @import { Line } from "../lib/diff.js" */

const CONTEXT_LINES = 6;
const MOST_LINES = 3000;
const MOST_VERSIONS = 100;
const TAGS = { " ": "div", "+": "ins", "-": "del" };

/**
 * @param {FlowId} flow
 * @param {number} version
 */
async function linesOf(flow, version) {
  /** @type {Flow} */
  const { yaml = "" } = await get(["flows", flow.name], {
    ...inProject(flow),
    version,
    yaml: "true",
  });
  return yaml.trimEnd().split("\n");
}

/**
 * Folds what is far from any change.
 * @param {Line[]} lines
 */
function diffView(lines) {
  const changed = (/** @type {Line} */ line) => line.mark !== " ";
  const whole = !lines.some(changed);
  const shown = lines.map(
    (_, at) =>
      whole || lines.slice(Math.max(at - CONTEXT_LINES, 0), at + CONTEXT_LINES + 1).some(changed),
  );
  const rows = lines.flatMap(({ mark, text }, at) => {
    if (shown[at]) return h(TAGS[mark], {}, text || " ");
    return at === 0 || shown[at - 1] ? h("div.fold", {}, "⋯") : [];
  });
  const rest = rows.length - MOST_LINES;
  return h(
    "div.diff",
    { tabindex: 0 },
    rows.slice(0, MOST_LINES),
    rest > 0 && h("div.fold", {}, `and ${counted(rest, "more line")}`),
  );
}

/**
 * @param {Version} version
 * @param {boolean} chosen
 */
const versionItem = ({ version, current, created_at, run_limits }, chosen) =>
  h(
    "a.version",
    {
      href: hrefWith({ to: version, from: null }),
      "aria-current": chosen && "true",
      "data-row": true,
    },
    h(
      "div.inline",
      {},
      h("strong", {}, `Version ${version}`),
      current && h("span.badge.good", {}, "Current"),
    ),
    h("p.muted", {}, when(created_at), " · ", limitsInWords(run_limits).join(", ") || "no limits"),
  );

/**
 * @param {Flow & FlowSummary} flow
 * @param {Route["query"]} query `to` is compared with `from`. By default that is the version before
 *   it or, for one that pinned limits made, the file's.
 * @returns {Promise<() => View>}
 */
export async function loadVersions(flow, query) {
  const to = Number(query.to ?? flow.version);
  const pinned = to === flow.version && to !== flow.stated_version;
  const from = Number(query.from ?? (pinned ? flow.stated_version : Math.max(to - 1, 1)));
  /** @type {[{versions: Version[]}, string[], string[]]} */
  const [{ versions }, before, after] = await Promise.all([
    get(["flows", flow.name, "versions"], inProject(flow)),
    linesOf(flow, from),
    linesOf(flow, to),
  ]);
  versions.sort((a, b) => b.version - a.version);
  const choices = versions.map(({ version }) => [String(version), `Version ${version}`]);
  const picker = (/** @type {"from" | "to"} */ key) =>
    select(choices, String({ from, to }[key]), {
      "aria-label": `Compare ${key}`,
      onchange: (/** @type {Event} */ event) => go(hrefWith({ from, to, [key]: valueOf(event) })),
    });
  const diff = diffView(diffLines(before, after));
  const items = () =>
    versions.slice(0, MOST_VERSIONS).map((each) => versionItem(each, each.version === to));
  return () =>
    h(
      "div.columns.narrow-first",
      {},
      card(
        "Versions",
        versions.length > MOST_VERSIONS && `The newest ${MOST_VERSIONS} of ${versions.length}`,
        h("div.version-list", {}, items()),
      ),
      card(from === to ? "Definition" : "Changes", [picker("from"), "→", picker("to")], diff),
    );
}
