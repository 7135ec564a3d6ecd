import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { readChecks, turnOn } from "../../src/checks/config.ts";
import { pruneState } from "../../src/checks/prune.ts";
import { folderOf, stateDirectory } from "../../src/checks/state-folder.ts";
import { addLint, LINT } from "../support/checks.ts";
import { commit, openRepository } from "../support/repository.ts";
import { project, until, write } from "../support/system.ts";

/** A repository at `disk/app` with a check, beside an older and empty folder that can stand for a mount point. */
async function stored() {
  const outer = project({ "point/.keep": "", "disk/app/a": "" });
  const app = join(outer, "disk/app");
  commit(app);
  await turnOn(app, { name: "a", cmd: ["true"], dir: "." });
  write(folderOf(app), { "results-1.json": "{}", "cache-1/a": "" });
  return { outer, app, folder: folderOf(app) };
}

function age(folder: string, days: number): void {
  const then = new Date(Date.now() - days * 24 * 3_600_000);
  if (existsSync(join(folder, "missing"))) utimesSync(join(folder, "missing"), then, then);
  rmSync(join(stateDirectory(), "pruned"), { force: true });
}

async function pruneAfter(folder: string, days: number): Promise<string[] | undefined> {
  age(folder, days);
  await pruneState();
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => name !== "missing")
        .sort()
    : undefined;
}

const ALL = ["cache-1", "checks.json", "results-1.json"];

test.each([
  ["deleted", ({ app }) => rmSync(app, { recursive: true })],
  ["deleted with the folder around it", ({ outer }) => rmSync(join(outer, "disk"), { recursive: true })],
  [
    "made anew",
    async ({ app }) => {
      rmSync(app, { recursive: true });
      // File times have a tick of some ms.
      await Bun.sleep(20);
      mkdirSync(app);
      commit(app);
    },
  ],
])("the state of a repository that was %s goes 30 days after that is noticed", async (_, remove) => {
  const s = await stored();
  await remove(s);
  expect(await pruneAfter(s.folder, 0)).toEqual(ALL);
  expect(await pruneAfter(s.folder, 29)).toEqual(ALL);
  expect(await pruneAfter(s.folder, 31)).toBeUndefined();
});

test("checks outlast any time in which an older folder stands in their disk's place", async () => {
  const { outer, app, folder } = await stored();
  const move = (from: string, to: string) => renameSync(join(outer, from), join(outer, to));
  move("disk", "away");
  move("point", "disk");
  await pruneAfter(folder, 0);
  expect(await pruneAfter(folder, 1000)).toEqual(["checks.json"]);
  move("disk", "point");
  move("away", "disk");
  await pruneAfter(folder, 1000);
  expect([readChecks(app).checks.length, readdirSync(folder)]).toEqual([1, ["checks.json"]]);
});

test("a checker does it when it starts", async () => {
  const { app, folder } = await stored();
  rmSync(app, { recursive: true });
  await pruneAfter(folder, 0);
  age(folder, 31);
  await addLint(await openRepository(LINT));
  await until(() => !existsSync(folder));
  expect(existsSync(join(stateDirectory(), "pruned"))).toBe(true);
});
