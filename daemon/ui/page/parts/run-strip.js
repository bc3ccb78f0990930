import { h } from "../lib/dom.js";
import { elapsed, localTime } from "../lib/format.js";
import { href } from "../lib/route.js";
import { statusName, toneOf } from "./status.js";

/**
 * A mark for each run, the newest last. A failure is taller, so colour is not its only sign.
 * @param {RecentRun[]} runs Newest first.
 */
export const runStrip = (runs) =>
  h(
    "div.strip",
    {},
    runs.toReversed().map((run) => {
      const about = [statusName(run.status), localTime(run.created_at), elapsed(run)];
      const title = about.filter(Boolean).join(" · ");
      const link = href(["runs", run.id]);
      return h("a", { key: run.id, class: toneOf(run.status), href: link, title, tabindex: -1 });
    }),
  );
