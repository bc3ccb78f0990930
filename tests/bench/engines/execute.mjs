import { execFile } from "node:child_process";
import { promisify } from "node:util";

/**
 * One step of a peer's flow.
 * @param {string[]} argv
 * @returns {Promise<void>}
 */
export async function execute([program, ...rest]) {
  await promisify(execFile)(program, rest);
}
