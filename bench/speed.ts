// bun run bench [--peer "COMMAND"] [--pm2 PATH] [--turbo PATH] [--wireit PATH] [PART…]
// Prints a table of the compiled binary's figures, beside those of any server with the same tools.

import process from "node:process";
import { parseArgs } from "node:util";
import { BINARY } from "../scripts/toolbox.ts";
import { errors, finish, idleChecker, reuse } from "./checks.ts";
import { confinement } from "./confinement.ts";
import { hookAlone, hookUnchanged } from "./hook.ts";
import { choosing } from "./likely.ts";
import { figure } from "./measure.ts";
import { manyTests } from "./reports.ts";
import { runParts } from "./run.ts";
import { supervisor } from "./supervisor.ts";
import { check, hook, verdict } from "./verdicts.ts";
import { watch, watchStart, watchYes } from "./watch.ts";
import { flood, grep, idle, latency, size, start, tail } from "./works.ts";

const { values, positionals } = parseArgs({
  options: { peer: { type: "string" }, pm2: { type: "string" }, turbo: { type: "string" }, wireit: { type: "string" } },
  allowPositionals: true,
});
const commands = values.peer ? [[BINARY], ["sh", "-c", `exec ${values.peer}`]] : [[BINARY]];
const lines = [["Work", "overseer-mcp", "Reference", "Ratio", "Target", "Met"], Array(6).fill("---")];

const parts = {
  "hook-alone": hookAlone,
  "hook-20k": () => hookUnchanged(20_000),
  "hook-200k": () => hookUnchanged(200_000),
  hook,
  finish,
  reuse: () => reuse(values),
  errors,
  likely: choosing,
  tests: manyTests,
  confinement,
  checker: idleChecker,
  start,
  latency,
  verdict,
  check,
  shared: () => supervisor(values.pm2),
  tail,
  idle,
  flood,
  grep,
  "watch-start": watchStart,
  watch,
  "watch-yes": watchYes,
  size,
};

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
