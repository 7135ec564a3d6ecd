// What confinement adds to one run of a check, for speed.ts.

import assert from "node:assert/strict";
import { delimiter, dirname } from "node:path";
import process from "node:process";
import { bubblewrapPath } from "../scripts/toolbox.ts";
import { cli, type Env, write } from "../tests/support/system.ts";
import { checkout } from "./checkout.ts";
import { alternate, figure, timed } from "./measure.ts";
import { range } from "./stage.ts";
import type { Row } from "./works.ts";

const ROUNDS = 21;
const TARGET_MS = 30;

/** Times `check --rerun` of a check that does nothing. */
async function rerun(uncommitted: number, flags: string[], env: Env, means: string | null) {
  const cwd = checkout({ "a.ts": "" });
  write(cwd, Object.fromEntries(range(uncommitted).map((index) => [`new/${index % 50}/${index}.ts`, `${index}\n`])));
  await cli(["checks", "add", "test", ...flags, "--", "sh", "-c", "echo fine"], { cwd, env });
  const [{ confined }] = JSON.parse((await cli(["checks", "--json"], { cwd, env })).stdout);
  assert.equal(confined, means);
  return (): Promise<number> =>
    timed(async () => assert.equal((await cli(["check", "--rerun"], { cwd, env })).code, 0));
}

export async function confinement(): Promise<Row[]> {
  const bwrap = bubblewrapPath() ?? assert.fail("There is no bubblewrap.");
  const all = {
    bubblewrap: { PATH: dirname(bwrap) + delimiter + process.env.PATH },
    ...(Bun.which("bwrap") ? {} : { landlock: {} }),
  };
  const rows: Row[] = [];
  for (const [means, env] of Object.entries(all)) {
    for (const count of [0, 5000]) {
      const sides = [await rerun(count, [], env, means), await rerun(count, ["--allow", "all"], env, null)];
      const [confined = 0, free = 0] = await alternate(ROUNDS, sides);
      rows.push({
        work: `A run under ${means}, with ${count ? count.toLocaleString("en") : "no"} uncommitted files`,
        ours: figure(confined, "ms"),
        reference: `with \`--allow all\`: ${figure(free, "ms")}`,
        target: `at most ${TARGET_MS} ms more`,
        met: confined - free <= TARGET_MS,
      });
    }
  }
  return rows;
}
