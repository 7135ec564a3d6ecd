// The endurance trial of the checker: three agents at work in two worktrees, while it and the supervisor are killed.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { $ } from "bun";
import fc from "fast-check";
import { cleanUp, cli, git, project, until } from "../tests/support/system.ts";
import { addCheck, agentIn, checkout, shell } from "./checkout.ts";
import { carrying, descriptors, figure, median, residentMb } from "./measure.ts";
import { inNamespace, MARK, seeded } from "./stage.ts";

const TURNS = Number(process.env.TURNS ?? 1000);
// Later turns have no kills, so that the processes live long enough to show any growth.
const KILLS_UNTIL = 0.6 * TURNS;
const MAX_FINISHES = 6;
const WATCHER = ["node", join(import.meta.dir, "lint-watcher.mjs")];
const grepFor = (word: string): string[] => [
  "sh",
  "-c",
  `! grep -rno '${word}[0-9]*' src | sed 's/:${word}/:1: error: ${word}/' | grep .`,
];
/** The word that each of them fails on. */
const FINDERS = { lint: "bad", test: "broken", watcher: "wrong" };

const PLAN = fc.record({
  finder: fc.constantFrom(undefined, undefined, "lint", "test", "watcher"),
  byShell: fc.boolean(),
  victim: fc.constantFrom("checker", "checker", "supervise", ...Array<undefined>(17)),
  killAtMs: fc.nat(800),
});
type Plan = typeof PLAN extends fc.Arbitrary<infer T> ? T : never;

const counts = { errors: 0, late: 0, checker: 0, supervise: 0 };

function attempt<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

function pidOf(role: string, dir: string): number | undefined {
  const wordsOf = (pid: number): string[] =>
    attempt(() => readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0")) ?? [];
  return carrying(MARK).find((pid) => wordsOf(pid)[1] === role && wordsOf(pid)[2] === dir);
}

/** A second one is not started while the first runs. */
const ensureWatcher = (cwd: string) =>
  cli(["run", "--host", "shared", "--terminal", "--wait-for", "Watching", "--timeout", "60", "--", ...WATCHER], {
    cwd,
  });

async function kill(dir: string, { victim, killAtMs }: Plan): Promise<void> {
  if (!victim) return;
  await Bun.sleep(killAtMs);
  const pid = pidOf(victim, dir);
  if (pid && attempt(() => process.kill(pid, "SIGKILL"))) counts[victim]++;
  if (victim === "supervise") await ensureWatcher(dir);
}

/** The agent writes its own file anew, and finishes. A new error has to be told, or else the finish must not claim a pass. */
async function turn(dir: string, name: string, number: number, { finder, byShell }: Plan): Promise<void> {
  const agent = agentIn(dir, name);
  const [file, word] = [`src/${name}.c`, finder ? `${FINDERS[finder]}${number}` : "fine"];
  const heard: string[] = [];
  const story = (): string => JSON.stringify({ number, name, word, byShell, heard }, null, 1);
  const hear = async (run: ReturnType<typeof cli>): Promise<{ reason?: string; systemMessage?: string }> => {
    const { code, stdout, stderr } = await run;
    heard.push(stdout);
    assert.deepEqual([code, stderr], [0, ""], story());
    return JSON.parse(stdout || "{}");
  };
  const isTold = (): boolean => heard.some((text) => new RegExp(`\\b${word}\\b`).test(text));
  for (let round = 0; round < MAX_FINISHES; round++) {
    await hear(agent.prompt());
    const text = `${word} ${number} ${round}`;
    await hear(byShell ? agent.shell(`echo ${text} > ${file}`) : agent.edit(file, `${text}\n`));
    let reply = await hear(agent.finish());
    while (reply.reason) reply = await hear(agent.finish({ stop_hook_active: true }));
    if (!finder) return;
    const passes = /passes: ([^;]*)[;.]/.exec(reply.systemMessage ?? "")?.[1]?.split(", ") ?? [];
    const isFinder = (name: string): boolean => name.endsWith(finder === "watcher" ? "watcher.mjs" : finder);
    assert(!passes.some(isFinder), `A false pass: ${story()}`);
    if (isTold()) {
      counts.errors++;
      counts.late += Number(round > 0);
      return;
    }
    // A watcher that has ended with its supervisor is no task any more, and so has no place in the line.
    if (finder === "watcher") await ensureWatcher(dir);
    else assert.match(reply.systemMessage ?? "", /not checked|still fails/, `A silent finish: ${story()}`);
  }
  assert.fail(`An error was never told: ${story()}`);
}

function assertFlat(what: string, samples: number[]): string {
  const quarter = samples.length >> 2;
  const [early, late] = [median(samples.slice(quarter, 2 * quarter)), median(samples.slice(-quarter))];
  assert(late <= early * 1.1 + 1, `${what} grew from ${early} to ${late}`);
  return `${what} ${figure(early)}, then ${figure(late)}`;
}

function terminalsOf(pid: number): number {
  const files = readdirSync(`/proc/${pid}/fd`).map((fd) => attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)));
  return files.filter((file) => file?.endsWith("ptmx")).length;
}

async function assertNothingLeft(dirs: [string, string]): Promise<void> {
  for (const dir of dirs) await shell(dir, "down");
  const others = (): number[] => carrying("").filter((pid) => pid !== 1 && pid !== process.pid);
  await until(() => others().length === 0, 15_000).catch(async () => assert.fail(await $`ps -eo pid,args`.text()));
  const files = [MARK, join(dirs[0], ".git")].flatMap((dir) => readdirSync(dir, { recursive: true, encoding: "utf8" }));
  assert.deepEqual(
    files.filter((file) => /\.(?:lock|sock|chk)$/.test(file)),
    [],
  );
}

async function work(): Promise<string> {
  const main = checkout({ "src/a.c": "", "src/b.c": "", "src/c.c": "" });
  const other = join(project(), "feature");
  git(main, "worktree", "add", other);
  await addCheck(main, "lint", "edit", grepFor(FINDERS.lint));
  await addCheck(main, "test", "finish", grepFor(FINDERS.test));
  for (const dir of [main, other]) await ensureWatcher(dir);
  const samples = new Map<string, number[]>();
  const sample = (what: string, value: number): unknown => samples.set(what, [...(samples.get(what) ?? []), value]);
  const plans = seeded(PLAN, TURNS, 41).entries();
  const play = async ([name, dir]: [string, string]): Promise<void> => {
    for (const [number, plan] of plans) {
      await Promise.all([turn(dir, name, number, plan), number < KILLS_UNTIL && kill(dir, plan)]);
      if (number % 100 === 99) console.error(`${number + 1} turns`);
      for (const [role, title] of number < KILLS_UNTIL
        ? []
        : Object.entries({ checker: "checker", supervise: "supervisor" })) {
        const pid = pidOf(role, main);
        if (!pid) continue;
        sample(`the ${title}'s MB`, residentMb(pid));
        sample(`the ${title}'s descriptors`, descriptors(pid));
        sample(`the ${title}'s terminals`, terminalsOf(pid));
      }
    }
  };
  await Promise.all(Object.entries({ a: main, b: main, c: other }).map(play));
  const flat = [...samples].map(([what, values]) => assertFlat(what, values));
  await assertNothingLeft([main, other]);
  return `in ${TURNS} turns, with ${counts.checker} kills of a checker and ${counts.supervise} of a supervisor, all ${counts.errors} new errors were told, ${counts.late} of them in a later turn; no process or lock was left; ${flat.join("; ")}`;
}

export const turns = (): Promise<string> => inNamespace(import.meta.path);

if (import.meta.main) console.log(await work().finally(cleanUp));
