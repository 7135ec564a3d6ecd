// bun run endurance [PART…]
// Long runs of the compiled binary that check their own results. Each part has a time limit.

import process from "node:process";
import { gentle, reusedPids } from "./bystanders.ts";
import { hooks, rapid } from "./edits.ts";
import { fuzz } from "./fuzz.ts";
import { fuzzManifests, fuzzStored } from "./fuzz-files.ts";
import { fuzzHook } from "./fuzz-hook.ts";
import { fuzzProtocol } from "./fuzz-protocol.ts";
import { limits } from "./limits.ts";
import { runParts } from "./run.ts";
import { departures, outages } from "./supervisors.ts";
import { crowd, cycles, followers, kills, stalled } from "./trials.ts";
import { turns } from "./turns.ts";

const LIMIT_MS = 15 * 60_000;
let failed = false;

await runParts(
  {
    cycles,
    crowd,
    followers,
    stalled,
    kills: async () => `${await kills()}; ${await reusedPids()}`,
    gentle,
    departures,
    outages,
    rapid,
    hooks,
    turns,
    limits,
    fuzz,
    "fuzz-protocol": fuzzProtocol,
    "fuzz-hook": fuzzHook,
    "fuzz-manifests": fuzzManifests,
    "fuzz-stored": fuzzStored,
  },
  process.argv.slice(2),
  async (part, name) => {
    const late = Bun.sleep(LIMIT_MS).then(() => Promise.reject(new Error("It passed its time limit.")));
    try {
      console.log(`ok      ${name}: ${await Promise.race([part(), late])}`);
    } catch (error) {
      failed = true;
      console.log(`FAILED  ${name}:`, error);
    }
  },
);
process.exit(failed ? 1 : 0);
