import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { empty } from "../parts/basics.js";
import { deliveryPage } from "./delivery.js";
import { flowPage } from "./flow.js";
import { flowsPage } from "./flows.js";
import { runPage } from "./run.js";
import { runsPage } from "./runs.js";
import { triggersPage } from "./triggers.js";
import { waitingPage } from "./waiting.js";

/**
 * @param {string[]} path
 * @returns {Page}
 */
export function pageAt([section = "runs", name, tab]) {
  if (section === "runs") return name ? runPage(name) : runsPage();
  if (section === "flows") return name ? flowPage(name, tab) : flowsPage();
  if (section === "waiting") return waitingPage();
  if (section === "triggers") return triggersPage();
  if (section === "deliveries" && name) return deliveryPage(name);
  const home = h("a", { href: href(["runs"]) }, "Go to the runs");
  return { title: "No such page", load: async () => () => empty("No such page", home) };
}
