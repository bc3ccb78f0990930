// A Temporal workflow whose steps are ordinary activities.
import { proxyActivities } from "@temporalio/workflow";

const activities = proxyActivities({ startToCloseTimeout: "5 minutes" });

/**
 * @param {{steps: number, parallel: boolean, argv: string[]}} flow
 * @returns {Promise<void>}
 */
export async function bench({ steps, parallel, argv }) {
  const open = [];
  for (let index = 0; index < steps; index++) {
    open.push(activities.execute(argv));
    if (!parallel) await open.pop();
  }
  await Promise.all(open);
}
