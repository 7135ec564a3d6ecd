import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { worktreesOf } from "../../src/checkout.ts";
import { agent, context } from "../support/agent.ts";
import { connect } from "../support/client.ts";
import { NEOVIMS, startEditor } from "../support/editor.ts";
import { withNeovim } from "../support/hosts.ts";
import { TSC, TYPESCRIPT, wrong } from "../support/repository.ts";
import { cli, defer, git, project, until, worktree, write } from "../support/system.ts";

const WHERE = "pwd; cat";
const SHOWN = { wait_for: "/" };

/** A server that begins in the main checkout. `client.roots` are its client's folders. */
async function open(host = "shared", env = {}, dir = project({ ...TYPESCRIPT, ".gitignore": "trees" })) {
  const tree = worktree(dir);
  for (const cwd of [dir, tree]) defer(() => existsSync(cwd) && cli(["down"], { cwd }));
  const client = { roots: Promise.resolve([dir]), asked: 0 };
  const roots = () => {
    client.asked++;
    return client.roots;
  };
  const s = await connect(["overseer", "--host", host], { cwd: dir, env, roots });
  const goTo = (...folders) => Object.assign(client, { roots: Promise.resolve(folders) });
  const where = async () => (await s.sh("pwd", { timeout_ms: 30_000 })).lines[0];
  return { ...s, dir, tree, goTo, where, asking: client };
}

const shell = async (cwd, ...args) => JSON.parse((await cli([...args, "--json"], { cwd })).stdout);
const idsIn = (tasks) => tasks.map(({ id }) => id);

test("the server follows its client into a worktree and back, and every id keeps its meaning", async () => {
  const s = await open();
  expect(await s.sh(WHERE, SHOWN)).toMatchObject({ id: 1, lines: [s.dir] });
  await cli(["run", "--host", "shared", "--name", "users", "--", "cat"], { cwd: s.tree });
  expect(idsIn(await s.json("overseer_list_tasks"))).toEqual([1]);

  s.goTo(s.tree);
  expect(await s.sh(WHERE, SHOWN)).toMatchObject({ id: 3, lines: [s.tree] });
  expect(await s.json("overseer_list_tasks")).toMatchObject([
    { id: 3, mine: true },
    { id: 2, name: "users" },
    { id: 1, mine: true },
  ]);
  expect([idsIn(await shell(s.dir, "list")), idsIn(await shell(s.tree, "list"))]).toEqual([[1], [3, 2]]);
  expect(await s.json("overseer_restart", { task: 1, ...SHOWN })).toMatchObject({ id: 1, lines: [s.dir] });

  s.goTo(s.dir);
  expect((await s.tail({ task: 3 })).lines).toEqual([s.tree]);
  git(s.dir, "worktree", "remove", "--force", s.tree);
  await until(async () => (await s.json("overseer_list_tasks")).length === 1);
  expect(await s.fail("overseer_tail", { task: 3 })).toContain("No task matches");
  expect(await s.sh("pwd", SHOWN)).toMatchObject({ id: 4, lines: [s.dir] });
});

test("a task with its cwd in a worktree speaks for that, though another supervisor has it", async () => {
  const s = await open();
  const { id } = await s.json("overseer_run", { ...TSC, cwd: s.tree });
  expect(context(await agent({ dir: s.tree }).edit("a.ts", wrong("a")))).toContain(`Task ${id} "tsc": "a.ts:1`);
  expect(await shell(s.tree, "check")).toMatchObject({ ok: false, tasks: [{ id }] });
  expect((await cli(["tail", String(id)], { cwd: s.tree })).stdout).toContain("Found 1 error");
  expect(await s.json("overseer_check")).toMatchObject({ ok: null, tasks: [] });

  s.goTo(s.tree);
  expect(await s.json("overseer_check")).toMatchObject({ ok: false, tasks: [{ id }] });
  expect(await s.json("overseer_run", { cmd: TSC.cmd })).toMatchObject({ id, already_running: true });
});

test("an id from the hook of another worktree works without a move, as for a subagent", async () => {
  const s = await open();
  await s.sh("cat");
  await cli(["run", "--host", "shared", "--wait-for", "Watching", "--", ...TSC.cmd], { cwd: s.tree });
  const [, task] = /Task (\d+)/.exec(context(await agent({ dir: s.tree }).edit("a.ts", wrong("a"))));
  expect((await s.tail({ task })).lines.join()).toContain("Found 1 error");
});

test("supervisors that start tasks at once give out no id twice", async () => {
  const s = await open();
  const other = await connect(["overseer", "--host", "shared"], { cwd: s.tree });
  const runs = Array.from({ length: 20 }, (_, n) => (n % 2 ? s : other).sh(`echo ${n}`, { settle_ms: 0 }));
  expect(idsIn(await Promise.all(runs)).sort((a, b) => a - b)).toEqual(runs.map((_, n) => n + 1));
});

test("only another worktree of the same repository is followed, and a silent client is waited for once", async () => {
  const s = await open("local");
  const stranger = project();
  git(stranger, "init");
  for (const [roots, place] of [
    [[s.tree, s.dir], s.dir],
    [[stranger], s.dir],
    [[], s.dir],
    [[stranger, s.tree], s.tree],
    [[s.dir, s.tree], s.dir],
  ]) {
    s.goTo(...roots);
    expect([roots, await s.where()]).toEqual([roots, place]);
  }
  const late = Promise.withResolvers();
  Object.assign(s.asking, { roots: late.promise, asked: 0 });
  expect([await s.where(), await s.where(), s.asking.asked]).toEqual([s.dir, s.dir, 1]);
  late.resolve([s.tree]);
  await until(async () => (await s.where()) === s.tree);
});

withNeovim("in Neovim", () => {
  test("tasks and verdicts follow the client too", async () => {
    const dir = project({ ...TYPESCRIPT, ".gitignore": "trees" });
    const editor = await startEditor({ dir, nvim: NEOVIMS.at(-1) });
    const s = await open("nvim", { NVIM: editor.address }, dir);
    s.goTo(s.tree);
    await s.json("overseer_run", TSC);
    write(s.tree, { "a.ts": wrong("a") });
    expect(await s.json("overseer_check", { changed: ["a.ts"] })).toMatchObject({ ok: false });
  });
});

test("a repository's worktrees are the same from each, and a plain folder has none", () => {
  const dir = project({ "sub/file": "" });
  const tree = worktree(dir);
  expect([dir, tree, join(dir, "sub")].map(worktreesOf)).toEqual([[dir, tree], [tree, dir], []]);
});
