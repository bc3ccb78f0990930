import { h } from "../lib/dom.js";
import { card, runLink, table, when } from "./basics.js";
import { meter } from "./gauges.js";

const MOST_PLACES = 8;

/**
 * @param {Pool["holders"]} places The first of them.
 * @param {number} total
 */
function placeList(places, total) {
  const shown = places
    .slice(0, MOST_PLACES)
    .map(({ run_id, flow, step, since }) =>
      h("p", {}, `${flow} · ${step} `, runLink(run_id), " ", h("span.muted", {}, when(since))),
    );
  const rest = total - shown.length;
  return total ? [shown, rest > 0 && h("p.muted", {}, `and ${rest} more`)] : "–";
}

/** @param {Pool} pool */
const poolRow = ({ name, size, in_use, waiting, holders, waiters }) => ({
  key: name,
  cells: [
    h("span.name", {}, name),
    h("div.inline", {}, `${in_use} of ${size}`, meter(in_use, size, "Places")),
    placeList(holders, in_use),
    placeList(waiters, waiting),
  ],
});

/** @param {Pool[]} pools */
export const poolsCard = (pools) =>
  pools.length > 0 &&
  card(
    "Pools",
    null,
    table("pools labelled", ["Pool", "In use", "Held by", "Waiting"], pools.map(poolRow)),
  );
