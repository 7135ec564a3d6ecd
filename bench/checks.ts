// The speed of checks and of the checker, for speed.ts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { context, line } from "../tests/support/agent.ts";
import { checkerPids } from "../tests/support/checkers.ts";
import { type Env, project, start, until, write } from "../tests/support/system.ts";
import { addCheck, agentIn, checkout, PASSES, shell } from "./checkout.ts";
import { alternate, cpuMs, figure, median, residentMb, timed } from "./measure.ts";
import { range } from "./stage.ts";
import { VERSION, version } from "./verdicts.ts";
import { compared, type Row } from "./works.ts";

const SCRIPTS = ["lint", "types", "test"];
// Bun collects garbage once a second, until the heap has stood still for 30 s.
const REST_MS = 35_000;
const IDLE_MS = 10_000;

const sources = (count: number): Record<string, string> =>
  Object.fromEntries(range(count).map((index) => [`src/file${index}.ts`, `export const value = ${index};\n`]));

export async function finish(): Promise<Row[]> {
  const cmd = ["sleep", "2"];
  const dir = checkout(sources(200));
  await addCheck(dir, "test", "finish", cmd);
  const agent = agentIn(dir);
  let count = 0;
  const ours = async (): Promise<number> => {
    await agent.edit("src/file0.ts", `export const edited = ${++count};\n`);
    return timed(async () => assert.match(line(await agent.finish()), /passes: test/));
  };
  const alone = (): Promise<number> => timed(() => start(cmd).done);
  return [
    compared("A finish with one stale check of 2 s", await alternate(5, [ours, alone]), 1.1, "the command alone"),
  ];
}

/** A run that has to find every script's pass in the runner's cache, once a first run has filled that. */
async function cached(cmd: string[], cwd: string, env: Env, hit: RegExp): Promise<() => Promise<number>> {
  const run = () => start(cmd, { cwd, env }).done;
  await run();
  return () =>
    timed(async () => {
      const { stdout, stderr } = await run();
      assert.match(stdout + stderr, hit);
    });
}

const each = <T>(value: T): Record<string, T> => Object.fromEntries(SCRIPTS.map((name) => [name, value]));
const NPM = { name: "app", packageManager: "npm@10.0.0" };
const LOCK = { "package-lock.json": '{ "lockfileVersion": 3, "packages": { "": { "name": "app" } } }' };

function turbo(path: string): Promise<() => Promise<number>> {
  const dir = checkout({
    ...sources(200),
    ...LOCK,
    ".gitignore": ".turbo\nnode_modules\n",
    "package.json": JSON.stringify({ ...NPM, scripts: each("true") }),
    "turbo.json": JSON.stringify({ tasks: each({}) }),
  });
  const env = { TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1" };
  return cached([path, "run", ...SCRIPTS], dir, env, /3 cached, 3 total/);
}

function wireit(path: string): Promise<() => Promise<number>> {
  const scripts = { ...each("wireit"), all: "wireit" };
  const rules = { ...each({ command: "true", files: ["src/**"], output: [] }), all: { dependencies: SCRIPTS } };
  const dir = checkout({
    ...sources(200),
    ...LOCK,
    "package.json": JSON.stringify({ ...NPM, scripts, wireit: rules }),
  });
  // What `npm run all` would set. Leaving npm out spares wireit that program's start.
  const env = {
    npm_lifecycle_event: "all",
    npm_package_json: join(dir, "package.json"),
    npm_config_user_agent: "npm/10.0.0",
  };
  return cached([path], dir, env, /Ran 0 scripts and skipped 3/);
}

export async function reuse(paths: { turbo?: string; wireit?: string }): Promise<Row[]> {
  const dir = checkout(sources(200));
  for (const name of SCRIPTS) await addCheck(dir, name, "finish", [...PASSES, name]);
  const ours = (): Promise<number> =>
    timed(async () => assert.equal((await shell(dir, "check", "--json")).match(/"reused":true/g)?.length, 3));
  const work = "`check` with three passes reused";
  const rows = [compared(work, await alternate(41, [ours, version]), 2.5, VERSION)];
  if (paths.turbo) rows.push(compared(work, await alternate(11, [ours, await turbo(paths.turbo)]), 1, "turbo"));
  if (paths.wireit) rows.push(compared(work, await alternate(11, [ours, await wireit(paths.wireit)]), 1, "wireit"));
  return rows;
}

/** From the end of a build that has one new error in the middle of the old ones, to the hook's word of that one. */
async function amongErrors(count: number): Promise<number> {
  const dir = checkout(sources(500));
  const error = (index: number, name: string): string =>
    `src/file${index % 500}.ts(${index + 1},7): error TS2304: Cannot find name '${name}'. Did you mean another?\n`;
  const old = range(count).map((index) => error(index, `old${index}`));
  const own = project({ first: old.slice(0, count / 2).join(""), last: old.slice(count / 2).join(""), new: "" });
  const build = `echo 'File change detected. Starting incremental compilation...'; cat first new last
    date +%s%3N > ended; echo 'Found ${count} errors. Watching for file changes.'`;
  const watcher = `cd ${own}; mkfifo saves; exec 3<> saves; while :; do ${build}; read -r _ <&3; done`;
  await shell(dir, "run", "--host", "shared", "--wait-for", "Watching", "--", "sh", "-c", watcher);
  const agent = agentIn(dir);
  await agent.prompt();
  const times: number[] = [];
  for (const round of range(7)) {
    // An agent's next edit comes no sooner.
    await Bun.sleep(1000);
    write(dir, { "src/file0.ts": `export const value = new${round};\n` });
    // A build that begins within the file clock's lag is waited on for longer.
    await Bun.sleep(50);
    write(own, { new: error(0, `new${round}`), saves: "\n" });
    // A hook that runs out of time leaves its news for the next.
    const told = context({ stdout: await until(async () => (await agent.after("src/file0.ts")).stdout, 60_000) });
    times.push(Date.now() - Number(readFileSync(join(own, "ended"), "utf8")));
    assert.match(told, new RegExp(`Your edits brought in.*\n.*'new${round}'.*\nNot shown: ${count} errors`));
  }
  await shell(dir, "down");
  return median(times);
}

export async function errors(): Promise<Row[]> {
  const [base, few, many] = [await amongErrors(2), await amongErrors(5000), await amongErrors(50_000)];
  const work = "A build's end to the hook's word of one new error";
  return [
    { work: `${work}, among 2 old ones`, ours: figure(base, "ms") },
    { work: "The same among 5,000", ours: figure(few, "ms"), target: "under 300 ms", met: few < 300 },
    compared("The same among 50,000", [many, few], 10, "among 5,000"),
  ];
}

export async function idleChecker(): Promise<Row[]> {
  const dir = checkout(sources(2000));
  await addCheck(dir, "lint", "edit", PASSES);
  await shell(dir, "run", "--host", "shared", "--wait-for", "ready", "--", "sh", "-c", "echo ready; exec cat");
  const agent = agentIn(dir);
  for (const round of range(20)) await agent.edit("src/file0.ts", `export const edited = ${round};\n`);
  await agent.finish();
  const [pid = assert.fail("No checker runs.")] = await checkerPids(dir);
  await Bun.sleep(REST_MS);
  const before = cpuMs(pid);
  await Bun.sleep(IDLE_MS);
  const [ms, mb] = [cpuMs(pid) - before, residentMb(pid)];
  const ours = `${ms} ms of CPU in ${IDLE_MS / 1000} s, ${figure(mb, "MB")}`;
  return [{ work: "An idle checker", ours, target: "no CPU, ≤ 60 MB", met: ms === 0 && mb <= 60 }];
}
