// A Temporal worker with default settings. The argument is the server's address.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { NativeConnection, Worker } from "@temporalio/worker";
import { execute } from "./execute.mjs";

const worker = await Worker.create({
  activities: { execute },
  connection: await NativeConnection.connect({ address: process.argv[2] }),
  taskQueue: "bench",
  workflowsPath: resolve("temporal_flow.js"),
});
writeFileSync("worker-ready", "");
await worker.run();
