// bun run bench [--peer "COMMAND"] [--pm2 PATH] [PART…]
// Prints a table of the compiled binary's figures, beside those of any server with the same tools.

import process from "node:process";
import { parseArgs } from "node:util";
import { BINARY } from "../scripts/toolbox.ts";
import { figure } from "./measure.ts";
import { runParts } from "./run.ts";
import { supervisor } from "./supervisor.ts";
import { check, hook, verdict } from "./verdicts.ts";
import { flood, grep, idle, latency, size, start, tail, watch } from "./works.ts";

const { values, positionals } = parseArgs({
  options: { peer: { type: "string" }, pm2: { type: "string" } },
  allowPositionals: true,
});
const commands = values.peer ? [[BINARY], ["sh", "-c", `exec ${values.peer}`]] : [[BINARY]];
const lines = [["Work", "overseer-mcp", "Reference", "Ratio", "Target", "Met"], Array(6).fill("---")];

const shared = () => supervisor(values.pm2);
const parts = { start, latency, verdict, hook, check, shared, tail, idle, flood, grep, watch, size };

await runParts(parts, positionals, async (part) => {
  for (const { work, ours, reference = "", ratio, target = "", met } of await part(commands)) {
    lines.push([
      work,
      ours,
      reference,
      ratio ? figure(ratio) : "",
      target,
      met === undefined ? "" : met ? "yes" : "no",
    ]);
  }
  for (const cells of lines.splice(0)) console.log(`| ${cells.join(" | ")} |`);
});
process.exit(0);
