// A pass covers everything that is known.

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isCommand } from "../../src/watchers/will-exit.ts";
import { edit } from "../support/edits.ts";
import { DONE, openRepository, sharedAndNeovim, TSC, TYPESCRIPT } from "../support/repository.ts";
import { gate, start, until } from "../support/system.ts";

const MAKE = { "a.c": "fine", Makefile: "test:\n\t@grep -q fine a.c || { echo 'a.c:1:1: error: no'; exit 1; }\n" };
const makeTest = (s) => s.json("overseer_run", { cmd: ["make", "test"], ...DONE });

sharedAndNeovim("a command's verdict", (open) => {
  test("is no pass after an edit, and a later run replaces it", async () => {
    const s = await open(MAKE);
    await makeTest(s);
    await edit(s, { "notes.md": "" });
    expect((await s.shell("check")).code).toBe(0);
    await edit(s, { "a.c": "broken" });
    expect(await s.shell("check")).toMatchObject({ code: 3, stderr: expect.stringContaining('edit of "a.c"') });
    expect(await s.json("overseer_check")).toMatchObject({ ok: null, unchecked: ["a.c"] });
    await makeTest(s);
    expect((await s.shell("check")).code).toBe(1);
    await edit(s, { "a.c": "fine" });
    await makeTest(s);
    expect(await s.check()).toMatchObject({
      ok: true,
      tasks: [{ id: 3, name: "make test", ok: true, diagnostics: [], exit_code: 0 }],
    });
  });

  test("of before the edit keeps another's pass from counting, until it is stopped", async () => {
    const s = await open({ ...MAKE, "a.c": "broken" });
    const { id } = await makeTest(s);
    const changed = await edit(s, { "a.c": "other" });
    await s.sh("echo All checks passed!", DONE);
    const waiting = { id, ok: null, note: expect.stringContaining(`overseer_restart {"task": ${id}}`) };
    for (const input of [{}, { changed }]) {
      expect(await s.json("overseer_check", input)).toMatchObject({ ok: null, tasks: [waiting, { ok: true }] });
    }
    await s.json("overseer_stop", { task: id });
    expect(await s.check()).toMatchObject({ ok: true, tasks: [{ ok: true }] });
  });
});

test("a watcher that has died keeps another's pass from counting", async () => {
  const s = await openRepository(TYPESCRIPT);
  const dead = await s.sh(
    "echo '[12:00:00] Starting linter in watch mode...'; echo '[12:00:00] Found 0 errors. Watching'; sleep 0.3",
    DONE,
  );
  await s.json("overseer_run", TSC);
  const changed = await edit(s, { "a.ts": "export {};" });
  const tasks = [{ id: dead.id, ok: null, note: expect.stringContaining("has exited") }, { ok: true }];
  expect(await s.json("overseer_check", { changed })).toMatchObject({ ok: null, tasks });
  await s.json("overseer_dispose", { task: dead.id });
  expect((await s.json("overseer_check", { changed })).ok).toBe(true);
});

test("so does one that has missed a file that it reacted to before", async () => {
  const s = await openRepository(TYPESCRIPT);
  const run = `echo "Restarting 'app'"; echo "Completed running 'app'"`;
  await s.sh(`${run}; until grep -q first a.ts; do sleep 0.02; done; sleep 0.1; ${run}; cat`, { name: "app" });
  await s.json("overseer_run", TSC);
  expect((await s.check(...(await edit(s, { "a.ts": "// first" })))).ok).toBe(true);
  const { code, stderr } = await s.shell("check", ...(await edit(s, { "a.ts": "// second" })));
  expect([code, stderr]).toEqual([3, expect.stringMatching(/Task 1 \(app\) has no verdict.*"a\.ts".*missed/)]);
});

test("a log of requests is not waited for", async () => {
  const s = await openRepository(TYPESCRIPT);
  await s.sh("n=0; while :; do n=$((n+1)); echo GET /health?$n 200; sleep 0.1; done");
  await s.json("overseer_run", TSC);
  const changed = await edit(s, { "a.ts": "export {};" });
  // Were it waited for, the test's own time would run out first.
  expect(await s.json("overseer_check", { changed, timeout_ms: 120_000 })).toMatchObject({
    ok: true,
    tasks: [{ name: "tsc" }],
  });
});

sharedAndNeovim("the markers of a watch server", (open) =>
  test("count for check too", async () => {
    const s = await open({ a: "" });
    const build = (text) => `echo 'build started...'; sleep 0.1; echo ${text}; echo 'built in 4ms'`;
    const script = `${build("fine")}; ${gate("b")}; sleep 0.1; ${build("BOOM")}; cat`;
    const watch = await s.serve(["watch", "--preset", "vite", "--fail-marker", "BOOM", "--", "sh", "-c", script]);
    await watch.json("await_build", { afterVersion: 0 });
    const changed = await edit(s, { b: "" });
    expect([(await watch.json("await_build", { changed })).ok, (await s.check()).ok]).toEqual([false, false]);
  }),
);

test.each(["at once", "later"])("a silent run that began before the edit is no pass, asked %s", async (when) => {
  const s = await openRepository({ a: "", ".gitignore": "running" });
  const run = `python3 -c 'import time; open("running", "w"); time.sleep(2); print("1 passed")'`;
  await s.sh(`echo waiting; sleep 0.2; ${run}; cat`, { name: "loop" });
  await until(() => existsSync(join(s.dir, "running")));
  const changed = await edit(s, { a: "new" });
  if (when === "later") await s.tail({ wait_for: "passed" });
  for (const input of [{ changed }, { changed }, {}]) expect((await s.json("overseer_check", input)).ok).toBe(null);
});

test("what a build makes, or writes again and again, is no edit", async () => {
  const s = await openRepository({ ...MAKE, Makefile: "test:\n\t@sleep 0.05; echo $$$$ > made; echo $$$$ > old\n" });
  await edit(s, { old: "" });
  await makeTest(s);
  expect(await s.check()).toMatchObject({ ok: null, unchecked: ["old"] });
  await makeTest(s);
  expect((await s.check()).ok).toBe(true);
});

test.each([
  ["a commit", "", "echo broken > a.c; git -c user.name=t -c user.email=t@example.invalid commit -qam broken"],
  ["a return to HEAD", "echo fine too > a.c", "git checkout -q a.c"],
])("%s from before the checker's first look is an edit too", async (_, before, after) => {
  const s = await openRepository(MAKE);
  await start(["sh", "-c", before], { cwd: s.dir }).done;
  await makeTest(s);
  await start(["sh", "-c", after], { cwd: s.dir }).done;
  expect(await s.check()).toMatchObject({ ok: null, unchecked: ["a.c"] });
});

const running = (line, { ports = [], names = ["node"], ...more } = {}) => ({
  name: line,
  cmd: line.split(" "),
  members: names.map((name) => ({ name, command: name, ports, active: false })),
  ageMs: 1000,
  followsEdit: false,
  ...more,
});

test.each([
  [true, running("npm test -w api")],
  [true, running("pytest tests/server", { ports: [80], isReady: true })],
  [true, running("sh ci.sh")],
  [true, running("npm run typecheck")],
  [true, running("make", { followsEdit: true })],
  [true, running("./run", { endsByItself: true })],
  [false, running("make")],
  [false, running("./daemon", { followsEdit: true, ageMs: 61_000 })],
  [false, running("./daemon", { followsEdit: true, names: ["sh", "cat"] })],
  [false, running("node build/index.js", { followsEdit: true, ports: [80] })],
  [false, running("docker compose up", { followsEdit: true })],
  [false, running("npm run test:server", { followsEdit: true })],
  [false, running("npm test", { names: ["ava --watch"] })],
])("whether a running task is waited for: %p", (wanted, facts) => {
  expect([facts.name, isCommand(facts)]).toEqual([facts.name, wanted]);
});
