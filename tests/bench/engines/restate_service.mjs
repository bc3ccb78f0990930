// A Restate workflow whose steps are journaled commands. The argument is the port to listen on.
import { createServer } from "node:http2";
import { RestatePromise, createEndpointHandler, workflow } from "@restatedev/restate-sdk";
import { execute } from "./execute.mjs";

/**
 * @param {import("@restatedev/restate-sdk").WorkflowContext} context
 * @param {{steps: number, parallel: boolean, argv: string[]}} flow
 * @returns {Promise<string>}
 */
async function run(context, { steps, parallel, argv }) {
  const open = [];
  for (let index = 0; index < steps; index++) {
    const step = context.run(`s${index}`, () => execute(argv));
    if (parallel) open.push(step);
    else await step;
  }
  if (parallel) await RestatePromise.all(open);
  return "done";
}

const services = [workflow({ name: "bench", handlers: { run } })];
createServer(createEndpointHandler({ services })).listen(Number(process.argv[2]), "127.0.0.1");
