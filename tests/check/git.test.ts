// What git hides and what it does by itself, through the hook.

import { expect, test } from "bun:test";
import { chownSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fromConda } from "../../scripts/toolbox.ts";
import { agent, line, reason } from "../support/agent.ts";
import { openRepository } from "../support/repository.ts";
import { start } from "../support/system.ts";

const TOOLS = fromConda("jj", "jujutsu git-lfs git");
const env = {
  ...{
    GIT_AUTHOR_NAME: "t",
    GIT_COMMITTER_NAME: "t",
    EMAIL: "t@example.invalid",
    JJ_USER: "t",
    JJ_EMAIL: "t@a.invalid",
  },
  PATH: [...(TOOLS ? [dirname(TOOLS)] : []), process.env.PATH].join(delimiter),
};
const FILES = {
  "lint.sh": "test -x tools/run.sh && ! grep -rq BAD src\n",
  "tools/run.sh": "",
  "src/a.c": "1\n2\n3\n4\n5\n",
  "src/b.c": "",
};
const BROKEN_BRANCH = "git switch -qc other; echo BAD >> src/a.c; git commit -qam bad; git switch -q main";
const NO_LOG = "git config core.logAllRefUpdates false; rm -r .git/logs";
const REFTABLE = "git refs migrate --ref-format=reftable";
const LFS =
  "git lfs install --local --skip-repo; git lfs track 'src/*.c'; git add --renormalize .; git add .; git commit -qm lfs";
const JJ = "jj git init --colocate";

/** `user` runs before the prompt, and each of `commands` is a call of the agent's. */
async function finishAfter(setUp: string, user: string, ...commands: string[]) {
  const s = await openRepository(FILES, undefined, env);
  const sh = async (script: string) =>
    expect(await start(["sh", "-ec", script], { cwd: s.dir, env }).done).toMatchObject({ code: 0 });
  await sh(`chmod +x tools/run.sh; git commit -qam mode; ${setUp}`);
  expect((await s.shell("checks", "add", "lint", "--", "sh", "lint.sh")).stdout).toContain("passes");
  await sh(user);
  const one = agent(s, "one", { env });
  await one.prompt();
  for (const command of commands) {
    await one.call("PreToolUse", command);
    await sh(command);
    await one.call("PostToolUse", command);
  }
  return one.finish();
}

test
  .if(TOOLS !== undefined)
  .each([
    ["git config core.fileMode false", ["chmod -x tools/run.sh"]],
    ["git sparse-checkout set tools src", ["echo BAD > src/b.c"]],
    ["git sparse-checkout set --no-cone '/*' '!/src/b.c'", ["echo BAD > src/b.c"]],
    ["git update-index --assume-unchanged src/b.c", ["echo BAD > src/b.c"]],
    ["git update-index --skip-worktree tools/run.sh", ["rm tools/run.sh; git add src; touch .git/index"]],
    ...(process.platform === "linux"
      ? [["touch src/caf$(printf '\\351'); git add .; git commit -qm a", ["for f in src/caf*; do echo BAD > $f; done"]]]
      : []),
    [NO_LOG, ["echo BAD > src/b.c; git commit -qam bad"]],
    [REFTABLE, ["git switch -qc fix; echo BAD > src/b.c; git commit -qam bad"]],
    [LFS, ["echo BAD > src/b.c; git commit -qam bad"]],
    [JJ, ["echo BAD > src/b.c; jj commit -m bad"]],
    ["", ["git switch -qc fix; echo BAD > src/b.c; git commit -qam bad; git switch -q main; git merge -q fix"]],
    ["", ["echo BAD > src/b.c", "git stash", "git stash pop"]],
    ["", ["echo BAD > src/b.c; git stash", "git stash pop"]],
  ])("after `%s`, the agent is sent back for %j", async (setUp, commands) => {
  expect(reason(await finishAfter(setUp, "", ...commands))).toMatch(/^overseer-mcp.*lint/s);
});

test.if(TOOLS !== undefined).each([
  [`${BROKEN_BRANCH}; ${NO_LOG}`, "", ["git switch -q other"]],
  [`${BROKEN_BRANCH}; ${NO_LOG}; echo x > src/b.c; git commit -qam b`, "", ["git merge -q --no-edit other"]],
  [`${BROKEN_BRANCH}; ${REFTABLE}`, "", ["git merge -q other"]],
  [BROKEN_BRANCH, "git reflog expire --expire=all --all; git gc -q", ["git switch -q other"]],
  [`${LFS}; ${BROKEN_BRANCH}`, "", ["git switch -q other"]],
  [`${BROKEN_BRANCH}; ${JJ}`, "", ["jj new other"]],
  ["", BROKEN_BRANCH, ["git merge -q other"]],
  ["echo BAD > src/new.c; git stash -qu", "", ["git stash pop"]],
  ["", "echo BAD >> src/a.c", ["git stash", "git stash apply"]],
  ["sed -i.x s/1/BAD/ src/a.c; rm src/*.x; git stash -q; echo 6 >> src/a.c; git commit -qam 6", "", ["git stash pop"]],
  ["", "", ["git sparse-checkout set src"]],
])("after `%s` and `%s`, %j is git's doing", async (setUp, user, commands) => {
  const finish = await finishAfter(setUp, user, ...commands);
  expect([reason(finish), line(finish)]).toEqual([
    expect.stringContaining("not sent back"),
    expect.stringContaining("git has changed files"),
  ]);
});

test("a pass does not outlast what a sparse checkout takes away", async () => {
  const s = await openRepository(FILES);
  await s.shell("checks", "add", "lint", "--", "cat", "tools/run.sh");
  await start(["git", "sparse-checkout", "set", "src"], { cwd: s.dir }).done;
  expect((await s.shell("check")).code).toBe(1);
});

test.if(process.getuid?.() === 0)("safe.directory holds when the environment gives it", async () => {
  const safe = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "safe.directory", GIT_CONFIG_VALUE_0: "*" };
  const s = await openRepository(FILES, undefined, safe);
  chownSync(join(s.dir, ".git"), 12345, 12345);
  expect((await s.shell("checks", "add", "lint", "--", "git", "diff", "--check")).stdout).toContain("passes");
  const one = agent(s, "one", { env: safe });
  await one.prompt();
  await one.edit("src/b.c", "space \n");
  expect(reason(await one.finish())).toMatch(/^overseer-mcp.*lint/s);
});
