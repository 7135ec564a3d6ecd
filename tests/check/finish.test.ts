import { expect, test } from "bun:test";
import { mask } from "../../src/tasks/secrets.ts";
import { agent, context, line, reason, SILENT } from "../support/agent.ts";
import { checkerPids } from "../support/checkers.ts";
import { DONE, openRepository, sharedAndNeovim, TSC, TYPESCRIPT, wrong } from "../support/repository.ts";
import { alive, fixture, gate, project, until, write } from "../support/system.ts";

const PASS = "echo '[Running: tests]'; echo '[Command was successful]'";
const FAIL = "echo 'a.c:3:1: error: no'; echo '[Command exited with 1]'";

test("a run that is under way is waited for, or else the agent is sent to wait for it, once", async () => {
  const s = await openRepository({ "a.c": "", ".gitignore": "go" });
  await s.sh(`${PASS}; ${gate("b.c")}; sleep 0.1; echo '[Running: tests]'; ${gate("go")}; ${FAIL}; cat`, {
    name: "tests",
  });
  const [hasty, patient] = [agent(s, "one"), agent(s, "two", { flags: ["--wait", "60"] })];
  await Promise.all([hasty.call("PreToolUse", "edit b.c"), patient.call("PreToolUse", "edit a.c")]);
  write(s.dir, { "a.c": "int", "b.c": "" });
  const held = patient.finish();
  expect(reason(await hasty.finish())).toMatch(/Still running: Task 1 "tests".*overseer_check \{"changed": \["b\.c"\]/);
  expect(line(await hasty.finish({ stop_hook_active: true }))).toContain("not checked: tests (still running)");
  write(s.dir, { go: "" });
  expect(reason(await held)).toContain("a.c:3:1");
});

test("an error stands while its watcher builds the same files a second time", async () => {
  const s = await openRepository({ "a.c": "", ".gitignore": "again" });
  const { edit, finish } = agent(s, "one", { flags: ["--wait", "60"] });
  await edit("a.c", "int");
  const RUNNING = "echo '[Running: tests]'";
  await s.sh(`${RUNNING}; ${gate("again")}; sleep 0.2; echo '[Command was successful]'; cat`, { name: "slow" });
  await s.sh(`${RUNNING}; ${FAIL}; sleep 2; ${RUNNING}; touch again; sleep 4; ${FAIL}; cat`, { wait_for: "exited" });
  expect(reason(await finish())).toContain("a.c:3:1");
});

sharedAndNeovim("a finish", (open) => {
  test("is held by a command that fails after the edit, also if that is still running", async () => {
    const s = await open({ "a.c": "", ".gitignore": "go", Makefile: `test:\n\t@${gate("go")}; exit 1\n` });
    const { edit, finish } = agent(s, "one", { flags: ["--wait", "60"] });
    expect(await edit("a.c", "int")).toEqual(SILENT);
    await s.json("overseer_run", { cmd: ["make", "test"], settle_ms: 0 });
    const held = finish();
    expect(await until(() => s.check().then(({ tasks }) => tasks[0]))).toMatchObject({
      ok: null,
      note: expect.stringContaining("still building"),
    });
    write(s.dir, { go: "" });
    expect(reason(await held)).toMatch(/Task 1 "make test"/);
  });

  test("loses no error when the checker is killed, and none is told twice", async () => {
    const s = await open(TYPESCRIPT);
    await s.json("overseer_run", TSC);
    const { call, shell, finish } = agent(s);
    const kill = async () => {
      const pids = await checkerPids(s.dir);
      for (const pid of pids) process.kill(pid, "SIGKILL");
      await until(() => !pids.some(alive));
      return pids.length;
    };
    expect(context(await shell(`echo '${wrong("b")}' > b.ts`))).toContain("b.ts:1");
    await call("PreToolUse", "edit");
    await shell("true");
    await call("PreToolUse", "edit");
    expect(await kill()).toBe(1);
    await s.save({ "c.ts": wrong("c") });
    expect(context(await call("PostToolUse", "edit")).match(/\w\.ts/g)).toEqual(["c.ts"]);
    expect(await kill()).toBe(1);
    expect(reason(await finish())).toMatch(/^overseer-mcp: Errors from your edits.*\n.*c\.ts.*\n.*b\.ts/);
  });
});

test("a bad repair is held too, but never more than three times in a row", async () => {
  const s = await openRepository(TYPESCRIPT);
  await s.json("overseer_run", TSC);
  const { edit, prompt, finish } = agent(s);
  const replies = [];
  for (const name of ["b", "c", "d", "e"]) {
    await edit(`${name}.ts`, wrong(name));
    replies.push(await finish({ stop_hook_active: name !== "b" }));
    // Gemini CLI and Copilot raise this after each one.
    await prompt();
  }
  expect(replies.slice(0, 3).map((one) => /\w\.ts/.exec(reason(one))[0])).toEqual(["b.ts", "c.ts", "d.ts"]);
  expect(line(replies[3])).toBe("overseer-mcp: still fails: tsc (4 errors).");
});

test("the user's line says what no task has looked at", async () => {
  const s = await openRepository(TYPESCRIPT);
  await s.json("overseer_run", TSC);
  const { edit, finish } = agent(s);
  await edit("main.py", "(");
  expect(line(await finish())).toBe("overseer-mcp: not checked: main.py (no verdict since the edit).");
  await edit("notes.md", "");
  expect(await finish()).not.toEqual(SILENT);
});

test("a session starts with the running tasks and their ports", async () => {
  const s = await openRepository();
  const start = () => agent(s).fire({ hook_event_name: "SessionStart", source: "startup" });
  expect(await start()).toEqual(SILENT);
  const { ports } = await s.json("overseer_run", {
    cmd: ["node", fixture("careful.mjs"), "0"],
    name: "api",
    wait_port: 0,
  });
  await Promise.all(
    Array.from({ length: 12 }, (_, n) =>
      s.json("overseer_run", { cmd: ["cat"], name: "x".repeat(60 + n), settle_ms: 0 }),
    ),
  );
  const told = context(await start());
  expect(told).toMatch(new RegExp(`1 "api" on port ${ports[0]}, .* and \\d+ more\\.$`));
  expect(told.length).toBeLessThanOrEqual(600);
});

test("what is told has no secret of the caller's, and no character that breaks out of its quotes", async () => {
  const s = await openRepository({ "a.c": "" });
  const { edit, finish } = agent(s, "one", { env: { API_TOKEN: "hunter2hunter2" } });
  await edit("a.c", "int");
  await s.json("overseer_run", {
    cmd: ["sh", "-c", 'echo "a.c:1:1: error: $0"; exit 1', "hunter2hunter2 \u202e!"],
    ...DONE,
  });
  const told = reason(await finish());
  expect(told).toContain("error: [masked] \\u202e!");
  expect(told).not.toMatch(/hunter|\u202e/);
});

test("down ends the checker", async () => {
  const s = await openRepository(TYPESCRIPT);
  await s.sh("exit 0", DONE);
  await s.check();
  const [pid] = await checkerPids(s.dir);
  await s.shell("down");
  expect(await until(() => pid && !alive(pid))).toBe(true);
});

test("a finish answers for a checkout that the agent has left", async () => {
  const s = await openRepository(TYPESCRIPT);
  await s.json("overseer_run", TSC);
  const elsewhere = agent(s, "wanderer", { cwd: project() });
  await elsewhere.edit("a.ts", wrong("a"));
  expect(reason(await elsewhere.finish())).toContain("a.ts:1");
});

test("a task's own secrets are masked too, and so is a part of one where a line was cut", async () => {
  const s = await openRepository({ "a.c": "" });
  const { edit, finish } = agent(s);
  await edit("a.c", "int");
  await s.sh('echo "a.c:1:1: error: $MY_KEY"; exit 1', { env: { MY_KEY: "only-the-task" }, ...DONE });
  expect(reason(await finish())).toContain("error: [masked]");
  const cut = "with hunter[… 20 characters left out …]ter2 and hunt";
  expect(mask(cut, ["hunter2hunter2"])).toBe("with [masked][… 20 characters left out …][masked] and [masked]");
});
