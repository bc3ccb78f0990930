import { h } from "../lib/dom.js";
import { exactDuration } from "../lib/format.js";
import { card, runLink, table, when } from "./basics.js";
import { flowLink } from "./projects.js";

/**
 * Renewals are not pushed, so it shows nothing that one changes.
 * @param {Lease} lease
 */
const leaseRow = ({ id, flow, run_id, host, fence, lease_seconds, granted_at }) => ({
  key: id,
  cells: [
    flowLink({ name: flow, project: null }),
    runLink(run_id, { "data-row": true }),
    h("code", {}, host),
    fence,
    exactDuration(lease_seconds),
    when(granted_at),
  ],
});

/**
 * The slots that runners on other machines hold.
 * @param {Lease[]} leases
 */
export const leasesCard = (leases) =>
  leases.length > 0 &&
  card(
    "Leases",
    null,
    table(
      "leases labelled",
      ["Flow", "Run", "Host", "Fence", "Length", "Granted"],
      leases.map(leaseRow),
    ),
  );
