import { expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/toolbox.ts";
import { findChanges } from "../../src/edits/working-tree.ts";
import { commit } from "../support/repository.ts";
import { npmBin, project, write } from "../support/system.ts";

const FILES = { "a b.ts": "a", "c.ts": "c", "sub/d.ts": "d", ".gitignore": "out/\n.env*\n*.log" };
const IDENTITY = { GIT_AUTHOR_NAME: "t", GIT_COMMITTER_NAME: "t", EMAIL: "t@example.invalid" };
const BRANCH = "git switch -qc other; echo other > c.ts; git commit -qam other; git switch -q main";

/** Looks before and after a script. */
async function changesOf(script, { before = "", named = [] } = {}) {
  const dir = project(FILES);
  commit(dir);
  const sh = (text) => Bun.spawnSync(["sh", "-c", text], { cwd: dir, env: { ...process.env, ...IDENTITY } });
  sh(before);
  const { state } = await findChanges(dir, undefined, named, Date.now());
  sh(script);
  const { changes } = await findChanges(dir, state, named, 0);
  const texts = changes.map(({ path, renamedFrom, isByGit }) => [
    isByGit && "git:",
    renamedFrom && `${renamedFrom}>`,
    path,
  ]);
  return { dir, found: texts.map((parts) => parts.filter(Boolean).join("")).sort() };
}

test.each([
  ["echo x > 'a b.ts'", ["a b.ts"]],
  ["touch c.ts; printf c > c.ts", []],
  ["chmod +x c.ts", ["c.ts"]],
  ["rm -r sub", ["sub/d.ts"]],
  ["git mv sub lib", ["sub/d.ts", "sub/d.ts>lib/d.ts"]],
  ["mkdir out; echo x > out/a.js; echo x > out/.env; echo x > a.log", []],
  ["echo x > sub/.env.local", ["sub/.env.local"]],
  ["echo x > c.ts; git commit -qam x", ["c.ts"]],
  ["git add .; git commit -qm x", [], { before: "echo x > c.ts; echo x > e.ts" }],
  ["git checkout -q c.ts", ["c.ts"], { before: "echo x > c.ts" }],
  ["git rm -q --cached c.ts", []],
  ["echo e.ts >> .git/info/exclude", [], { before: "echo x > e.ts; sleep 0.05" }],
  ["echo x > c.ts", ["c.ts"], { before: "git update-index --skip-worktree c.ts" }],
  ["echo y > out/a.js", ["out/a.js"], { before: "mkdir out; echo x > out/a.js", named: ["out/a.js"] }],
  [
    "echo y > nested/e.ts; echo y > nested/f.ts",
    ["nested/e.ts"],
    { before: "git init -q nested", named: ["nested/e.ts"] },
  ],
  ["git worktree add -q tree; echo x > tree/c.ts", []],
  ["git switch -q other", ["git:c.ts"], { before: BRANCH }],
  ["git merge -q other; echo x > e.ts", ["e.ts", "git:c.ts"], { before: BRANCH }],
  ["git merge -q other", ["git:c.ts"], { before: `${BRANCH}; echo ours > c.ts; git commit -qam ours` }],
  ["git cherry-pick other; echo x > e.ts; git add .; git commit -qm e", ["e.ts", "git:c.ts"], { before: BRANCH }],
  ["git switch -qc fix; echo x > c.ts; git add .", ["c.ts"]],
  [
    "echo both > c.ts; git commit -qam merged",
    ["c.ts"],
    { before: `${BRANCH}; echo ours > c.ts; git commit -qam ours; git merge other` },
  ],
  ["git merge --abort", ["git:c.ts"], { before: `${BRANCH}; echo ours > c.ts; git commit -qam ours; git merge other` }],
  ["git switch -q other; echo x > c.ts", ["c.ts", "git:c.ts"], { before: BRANCH }],
  [
    "git switch -q other; git gc -q; git reflog expire --expire=all --all",
    ["git:c.ts"],
    { before: `${BRANCH}; sleep 1` },
  ],
  ["git sparse-checkout set lib", ["git:sub/d.ts"]],
  ["git sparse-checkout disable", ["git:sub/d.ts"], { before: "git sparse-checkout set lib" }],
  ["git sparse-checkout set --no-cone /sub", ["git:.gitignore", "git:a b.ts", "git:c.ts"]],
  ["mkdir sub; echo x > sub/d.ts", ["sub/d.ts"], { before: "git sparse-checkout set --sparse-index lib" }],
  ["rm -r sub", ["sub/d.ts"], { before: "git update-index --assume-unchanged sub/d.ts" }],
  ["git reset -q --hard", ["git:c.ts"], { before: "echo x > c.ts" }],
])("%s", async (...[script, wanted, options]) => {
  expect((await changesOf(script, options)).found).toEqual(wanted);
});

test("a look runs no filter and no monitor of the repository's, and writes nothing there", async () => {
  const config =
    "git config filter.a=b.clean 'touch ran; cat'; git config filter.a=b.required true; git config core.fsmonitor 'touch ran'";
  const before = `echo '* filter=a=b' > .git/info/attributes; ${config}`;
  const { dir, found } = await changesOf("printf x > c.ts; touch sub/d.ts", { before });
  expect([found, existsSync(join(dir, "ran"))]).toEqual([["c.ts"], false]);
  const times = () => readdirSync(join(dir, ".git")).map((name) => [name, statSync(join(dir, ".git", name)).ctimeMs]);
  const untouched = times();
  await findChanges(dir, undefined, [], 0);
  expect(times()).toEqual(untouched);
});

test("a first look finds an edit that undoes a commit of its own time", async () => {
  const dir = project(FILES);
  commit(dir);
  rmSync(join(dir, "c.ts"));
  const { changes } = await findChanges(dir, undefined, [], 0);
  expect(changes).toContainEqual(expect.objectContaining({ path: "c.ts", after: "" }));
});

test("on Deno too, a write is dated to the millisecond", () => {
  const dir = project({ a: "" });
  const code = `import { changedAt } from ${JSON.stringify(join(ROOT, "src/edits/files.ts"))}; console.log(String(changedAt("${dir}/a", "${dir}")))`;
  const { stdout } = Bun.spawnSync([npmBin("deno"), "eval", "--no-lock", code]);
  expect(Number(stdout.toString())).toBe(Math.floor(statSync(join(dir, "a")).ctimeMs));
});

test("a file that is written in two steps may have changed since the look before", async () => {
  const dir = project(FILES);
  commit(dir);
  const { state } = await findChanges(dir, undefined, [], Date.now());
  Bun.spawnSync(["sh", "-c", "sleep 0.02; echo x > c.ts; sleep 0.05; chmod +x c.ts"], { cwd: dir });
  const [{ since, time }] = (await findChanges(dir, state, [], 0)).changes;
  expect(since).toBe(Math.max(state.lookedAt, time - 2000));
  expect(since).toBeLessThan(statSync(join(dir, "c.ts")).mtimeMs);
  const unseen = (await findChanges(dir, undefined, [], Date.now())).changes.find(({ path }) => path === "c.ts");
  expect(unseen.since).toBe(unseen.time - 100);
});

test("an edit is dated after the look that did not see it, though its file's time lags", async () => {
  const dir = project(FILES);
  commit(dir);
  const { state } = await findChanges(dir, undefined, [], Date.now());
  write(dir, { "c.ts": "x" });
  state.lookedAt = Math.floor(statSync(join(dir, "c.ts")).ctimeMs) + 7;
  expect((await findChanges(dir, state, [], 0)).changes).toMatchObject([{ path: "c.ts", time: state.lookedAt + 1 }]);
});
