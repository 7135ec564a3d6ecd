// An agent hears of what it breaks, by whatever means it edits.

import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { agent, context, line, reason, SILENT } from "../support/agent.ts";
import { openShared } from "../support/hosts.ts";
import { commit, openRepository, sharedAndNeovim, TSC, TYPESCRIPT, wrong } from "../support/repository.ts";
import { git, project, write } from "../support/system.ts";

const BREAK = `sed -i.bak 's/= 1/= "1"/' a.ts && rm a.ts.bak`;
const USES_A = { ...TYPESCRIPT, "b.ts": 'import { a } from "./a";\nexport const b = a;\n' };
const GIT = "git -c user.name=test -c user.email=test@example.invalid";

sharedAndNeovim("an edit through the shell", (open) => {
  test("is told with its command, holds the finish, and does both again when it comes back", async () => {
    const s = await open(TYPESCRIPT);
    await s.json("overseer_run", TSC);
    const { shell, finish } = agent(s);
    for (const _ of [1, 2]) {
      expect(context(await shell(BREAK))).toMatch(/^overseer-mcp: Your edits brought.*\nTask 1 "tsc": "a\.ts:1:14: /);
      expect(await shell("ls")).toEqual(SILENT);
      expect(reason(await finish())).toContain("a.ts:1:14");
      expect(await shell("git checkout a.ts")).toEqual(SILENT);
    }
    expect(line(await finish({ stop_hook_active: true }))).toBe("overseer-mcp: passes: tsc.");
    expect(await finish()).toEqual(SILENT);
  });

  test("in a submodule counts for the checkout around it, wherever the agent is", async () => {
    const s = await open(TYPESCRIPT);
    const library = project({ "lib.ts": "export {};" });
    commit(library);
    git(s.dir, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib");
    await s.json("overseer_run", TSC);
    expect(context(await agent(s).shell(`echo '${wrong("one")}' > lib/lib.ts`))).toContain('"lib/lib.ts:1:14');
    const inside = agent(s, "two", { cwd: join(s.dir, "lib") });
    expect(context(await inside.edit("lib/new.ts", wrong("two")))).toContain('"new.ts:1:14');
  });
});

test("a deletion, a rename, a failed command, a commit and an MCP tool are all edits", async () => {
  const s = await openRepository(USES_A);
  await s.json("overseer_run", TSC);
  const { shell, fire } = agent(s);
  for (const command of ["rm a.ts", "git mv a.ts c.ts", ": > a.ts; exit 3", `: > a.ts; ${GIT} commit -qam empty`]) {
    expect([command, context(await shell(command))]).toEqual([
      command,
      expect.stringMatching(/Your edits.*\n.*b\.ts:1/),
    ]);
    await shell(`${GIT} reset -q --hard $(git rev-list --max-parents=0 HEAD)`);
    expect((await s.check("a.ts")).ok).toBe(true);
  }
  const tool = { tool_name: "mcp__generator__run", tool_input: {} };
  await fire({ hook_event_name: "PreToolUse", ...tool });
  write(s.dir, { "made.ts": wrong("made") });
  expect(context(await fire({ hook_event_name: "PostToolUse", ...tool }))).toContain("made.ts:1");
});

test("the released settings, with no event after a command, get its edit at the next one", async () => {
  const s = await openRepository(TYPESCRIPT);
  await s.json("overseer_run", TSC);
  const { call, finish } = agent(s);
  await call("PreToolUse", "./generate");
  write(s.dir, { "a.ts": wrong("a") });
  expect(reason(await finish())).toContain("a.ts:1");
});

test("the user's edits are no agent's, nor is what a switch of branches brings", async () => {
  const s = await openRepository(TYPESCRIPT);
  git(s.dir, "switch", "-c", "broken");
  write(s.dir, { "z.ts": wrong("z") });
  commit(s.dir);
  git(s.dir, "switch", "main");
  await s.json("overseer_run", TSC);
  const { call, prompt, shell, finish } = agent(s);
  await call("PreToolUse", "a command that is denied");
  await s.save({ "a.ts": wrong("a") });
  expect([await prompt(), await shell("ls"), await finish()]).toEqual([SILENT, SILENT, SILENT]);
  expect(await shell("git switch broken")).toEqual(SILENT);
  expect(line(await finish())).toMatch(/^overseer-mcp: not checked: git has changed files/);
});

test("after a call in the background, a later edit may be the agent's", async () => {
  const s = await openRepository(TYPESCRIPT);
  await s.json("overseer_run", TSC);
  const { call, finish } = agent(s);
  for (const event of ["PreToolUse", "PostToolUse"]) await call(event, "./generate", { run_in_background: true });
  await s.save({ "a.ts": wrong("a") });
  expect(reason(await finish())).toMatch(/nothing tells whether they are yours.*\n.*a\.ts:1/);
});

test("a task that starts later still finds the edits, and cannot tell how old its errors are", async () => {
  const s = await openRepository(TYPESCRIPT);
  const { shell, finish } = agent(s);
  expect(await shell(`${BREAK}; ${GIT} commit -qam broken`)).toEqual(SILENT);
  await s.json("overseer_run", TSC);
  expect(reason(await finish())).toMatch(/nothing tells whether they are yours or older.*\n.*a\.ts:1/);
});

sharedAndNeovim("outside git", (open) =>
  test("the hook finds the tasks from a subfolder", async () => {
    const s = await open(TYPESCRIPT);
    await Bun.$`rm -rf ${s.dir}/.git`;
    mkdirSync(join(s.dir, "sub"));
    await s.json("overseer_run", TSC);
    const { edit } = agent(s, "one", { cwd: join(s.dir, "sub") });
    expect(context(await edit("a.ts", wrong("a")))).toContain('"../a.ts:1');
  }),
);

test("a repository that git cannot read is not checked, and never passed", async () => {
  const s = await openRepository(TYPESCRIPT, openShared);
  await s.json("overseer_run", TSC);
  write(s.dir, { ".git/index": "damaged" });
  const { shell, finish } = agent(s);
  await shell("true");
  expect(line(await finish())).toMatch(/^overseer-mcp: not checked: git .* failed/);
  expect(await s.check()).toMatchObject({ ok: null, note: expect.stringContaining("Not checked") });
});
