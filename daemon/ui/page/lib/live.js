import { ApiError, stream } from "./api.js";
import { sleep } from "./updates.js";

const LONGEST_RETRY_MS = 10_000;

/**
 * Follows what changes in the organization, and connects again after a break.
 * @param {AbortSignal} signal
 * @param {(runs: string[] | null) => void} changed Gets null where anything may have.
 * @param {(error: ApiError) => void} lost
 */
export async function watchChanges(signal, changed, lost) {
  for (let delay = 250; !signal.aborted; delay = Math.min(delay * 2, LONGEST_RETRY_MS)) {
    try {
      for await (const event of stream(["changes"], {}, signal)) {
        delay = 250;
        changed(event.runs?.length ? event.runs : null);
      }
    } catch (thrown) {
      if (signal.aborted) return;
      const error = ApiError.from(thrown);
      lost(error);
      if (error.status >= 400 && error.status < 500) return;
    }
    await sleep(delay);
  }
}

/**
 * Gives a function that asks for `work`. Calls that come while it runs make one more, after a rest
 * that grows with its cost, so that a busy daemon cannot keep the tab busy.
 * @param {() => Promise<void>} work
 */
export function paced(work) {
  let wanted = false;
  let running = false;
  return async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted;) {
      wanted = false;
      const start = performance.now();
      await work();
      await sleep(Math.min(Math.max(200, 2 * (performance.now() - start)), 2000));
    }
    running = false;
  };
}
