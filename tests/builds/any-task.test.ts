import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { eachHost, eachNeovim } from "../support/hosts.ts";
import { MARKERS, puppet } from "../support/puppet.ts";
import { fixture, freePort, gate, npmBin, until, vscode, worktree, write } from "../support/system.ts";

const DONE = { timeout_ms: 30_000 };
const FAILING = [...MARKERS, "--fail-marker", "BAD"];

/** Keeps clear of the file system's clock, which ticks every few milliseconds. */
async function edit(s, files) {
  await Bun.sleep(30);
  write(s.dir, files);
  await Bun.sleep(30);
  return Object.keys(files);
}
const verdict = (s, changed, more = {}) => s.json("overseer_await_build", { changed, format: "summary", ...more });

eachHost("a dev server", (open) => {
  test("Vite is asked for the edited modules, and for those that failed before", async () => {
    const s = await open({ "index.html": "", "a.ts": "export {};", "b.js": "export {};" });
    await s.json("overseer_run", {
      cmd: [npmBin("vite"), "--port", String(await freePort())],
      wait_for: "Local:",
      ...DONE,
    });
    const broken = {
      ok: false,
      diagnostics: [{ file: "a.ts", line: 2, message: expect.not.stringContaining(" at ") }],
    };
    expect(await verdict(s, await edit(s, { "a.ts": "\nexport const a = ;" }))).toMatchObject(broken);
    expect(await verdict(s, await edit(s, { "b.js": "export const b = 1;" }))).toMatchObject(broken);
    expect(await verdict(s, await edit(s, { "a.ts": "export const a = 1;" }))).toMatchObject({ ok: true });
    expect(await verdict(s, await edit(s, { "b.js": "\nexport const b = ;" }))).toMatchObject({
      ok: false,
      diagnostics: [{ file: "b.js", line: 2 }],
    });
    expect((await verdict(s, await edit(s, { "a.ts": "export const a = 2;" }))).ok).toBe(false);
    await verdict(s, await edit(s, { "b.js": "export {};" }));
    expect((await verdict(s, ["a.ts", "deleted.ts"])).ok).toBeNull();
    expect(await verdict(s, await edit(s, { "index.html": "<p>" }))).toMatchObject({
      ok: null,
      note: expect.stringContaining("Pass url"),
    });
  });

  test("under a live watcher, a crash fails the wait, and a new process that listens is a pass", async () => {
    const good = `import ${JSON.stringify(fixture("careful.mjs"))};`;
    const s = await open({ "app.mjs": "\nmissing();" });
    const run = { cmd: ["node", "--watch", "app.mjs", "0"], wait_for: "^up", ...DONE };
    expect(await s.json("overseer_run", run)).toMatchObject({ status: "RUNNING", waited: "failed" });
    expect(await verdict(s, await edit(s, { "app.mjs": good }))).toMatchObject({ ok: true });
    expect(await verdict(s, await edit(s, { "app.mjs": "\nmissing();" }))).toMatchObject({
      ok: false,
      diagnostics: [{ file: "app.mjs", line: 2 }],
    });
    expect(await s.tail({ wait_for: "^up" })).toMatchObject({
      waited: "matched",
      note: expect.stringContaining("crash"),
    });
  });

  test("a server whose log never pauses passes, and one that has not restarted does not", async () => {
    const app = (n) =>
      `import ${JSON.stringify(fixture("careful.mjs"))}; setInterval(() => console.log(${n}, Date.now()), 100);`;
    const s = await open({ "app.mjs": app(1) });
    await s.json("overseer_run", { cmd: ["node", "--watch", "app.mjs", "0"], wait_port: 0 });
    expect((await verdict(s, await edit(s, { "app.mjs": app(2) }))).ok).toBe(true);
    write(s.dir, { "plain.mjs": `import ${JSON.stringify(fixture("careful.mjs"))};` });
    const { ports } = await s.json("overseer_run", { cmd: ["node", "plain.mjs", "0"], wait_port: 0, wait_for: "up" });
    expect(await verdict(s, await edit(s, { "plain.mjs": "(" }), { url: `localhost:${ports[0]}` })).toMatchObject({
      ok: null,
      note: expect.stringContaining("not restarted"),
    });
  });

  test("url gives the verdict of a server that prints nothing", async () => {
    const s = await open();
    const port = await freePort();
    const cmd = ["node", fixture("careful.mjs"), "0", String(port)];
    await s.json("overseer_run", { cmd, env: { WARM: "1", SILENT: "1" }, wait_port: port });
    const url = `http://localhost:${port}/`;
    expect(await verdict(s, await edit(s, { a: "" }), { url })).toMatchObject({
      ok: false,
      lastLines: `GET ${url} 503`,
    });
    expect(await verdict(s, await edit(s, { warm: "" }), { url })).toMatchObject({ ok: true });
    const refused = { changed: ["warm"], url: `http://localhost:${await freePort()}/`, timeout_ms: 500 };
    expect(await s.fail("overseer_await_build", refused)).toContain("no answer");
    expect(await s.fail("overseer_await_build", { url: "http://example.invalid/" })).toContain("loopback");
  });
});

eachHost("a command that runs once", (open) => {
  test("is one build, and never a pass for a later edit", async () => {
    const s = await open({ "a.py": "\nmissing()" });
    const { id } = await s.json("overseer_run", { cmd: ["python3", "a.py"], ...DONE });
    expect(await verdict(s)).toMatchObject({ version: 1, ok: false, diagnostics: [{ file: "a.py", line: 2 }] });
    const changed = await edit(s, { "a.py": "print('no error here: 1 failed')" });
    expect(await s.fail("overseer_await_build", { changed })).toContain('"EXITED"');
    await s.json("overseer_restart", { task: id, settle_ms: 0 });
    expect(await verdict(s, changed)).toMatchObject({ ok: true, exitCode: 0 });
    await s.sh(`echo 3 passed; ${gate("go")}`);
    const during = await edit(s, { go: "" });
    expect(await verdict(s, during)).toMatchObject({ ok: null, note: expect.stringContaining("before the edit") });
  });

  test("has its exit code for a verdict, whatever its steps have said", async () => {
    const s = await open({ a: "" });
    const pass = "printf 'bun test v1.5.0\\n 0 fail\\nRan 1 test across 1 file.\\n'";
    const sleeper = "perl -e 'sleep 3; exit 1'";
    for (const script of [
      `${pass}; ${pass}; exit 1`,
      `${pass}; sleep 1; exit 1`,
      `echo All checks passed!; ${sleeper}; exit`,
    ]) {
      await s.sh(script, { settle_ms: 0 });
      expect([script, (await verdict(s, ["a"])).ok]).toEqual([script, false]);
    }
    await s.sh("echo 'x.c:3:5: error: as expected'", DONE);
    expect((await verdict(s)).ok).toBe(true);
  });

  test("a compiler in a package has its places counted from the task's directory", async () => {
    const files = { "packages/api/src/a.ts": "", "packages/web/src/b.ts": "" };
    const s = await open(files);
    await s.sh("cd packages/api; echo 'src/a.ts(1,2): error TS1: no'; exit 2", DONE);
    expect((await verdict(s)).diagnostics).toMatchObject([{ file: "packages/api/src/a.ts" }]);
  });
});

eachHost("what once passed though it was broken", (open) => {
  const summary = (s, changed) => s.json("await_build", { changed, format: "summary" });

  test("an error at a place, within the markers or just after them", async () => {
    const s = await puppet(open, FAILING);
    for (const text of ["START\nmain.c:3:5: error: no\nEND\n", "START\nEND\nmain.c:3:5: error: no\n"]) {
      const changed = await edit(s, { "main.c": text });
      await s.say(text);
      expect(await summary(s, changed)).toMatchObject({ ok: false, diagnostics: [{ file: "main.c", line: 3 }] });
    }
  });

  test("a start marker that was held back until the end of an older build", async () => {
    const s = await puppet(open, FAILING);
    const waiting = summary(s, await edit(s, { a: "" }));
    await s.say("START\nEND\n");
    await Bun.sleep(800);
    await s.say("START\nBAD\nEND\n");
    expect(await waiting).toMatchObject({ version: 2, ok: false });
  });

  test("a pass that is one step of more, while the tree is busy with the next", async () => {
    const pass = "printf 'bun test v1.5.0\\n 0 fail\\nRan 1 test across 1 file.\\n'";
    const compile = `node -e 'for (const end = Date.now() + 1200; Date.now() < end; ); console.log("./main.go:5:2: undefined: x")'`;
    const s = await open({}, ["watch", "--", "sh", "-c", `${gate("go")}; sleep 0.1; ${pass}; ${compile}; cat`]);
    expect(await summary(s, await edit(s, { go: "" }))).toMatchObject({
      ok: false,
      diagnostics: [{ file: "main.go" }],
    });
  });

  test("a test under watchexec that says that it listens, before it fails", async () => {
    const s = await puppet(open, []);
    const waiting = summary(s, await edit(s, { a: "" }));
    await s.say("[Running: pytest]\nserver listening on 1234\n");
    await Bun.sleep(2600);
    await s.say("[Command exited with 1]\n");
    expect((await waiting).ok).toBe(false);
  });

  test("a silent run of the old files, which ends after the edit", async () => {
    const run = `python3 -c 'import os, time; open("running", "w"); time.sleep(1.5); print("1 passed")'`;
    const s = await open({}, ["watch", "--", "sh", "-c", `echo waiting; sleep 0.2; ${run}; cat`]);
    await until(() => Bun.file(join(s.dir, "running")).exists());
    expect(await summary(s, await edit(s, { a: "" }))).toMatchObject({
      ok: null,
      note: expect.stringContaining("old files"),
    });
  });

  test("a file in a directory that was renamed", async () => {
    const s = await puppet(open, FAILING, { "src/lib/a.ts": "" });
    await Bun.sleep(30);
    await s.say("START\nEND\n");
    await Bun.sleep(30);
    renameSync(join(s.dir, "src/lib"), join(s.dir, "src/util"));
    expect((await s.error("await_build", { changed: ["src/util/a.ts"], timeoutMs: 300 })).code).toBe("TIMEOUT");
  });

  test("a file in another worktree", async () => {
    const s = await open({ "a.ts": "" });
    const changed = [join(worktree(s.dir), "a.ts")];
    await s.sh("echo up; cat");
    expect(await s.fail("overseer_await_build", { changed })).toMatch(/worktree.*trees\/feature/);
  });

  test("one of webpack's unnamed configurations, until its file changes", async () => {
    const s = await puppet(open, []);
    const report = (result) => `webpack 5.1.0 compiled ${result} in 1 ms\n`;
    await edit(s, { "a.js": "" });
    await s.say(`ERROR in ./a.js 1:0\nno\n${report("with 1 error")}${report("successfully")}`);
    await summary(s, ["a.js"]);
    for (const [file, ok] of [
      ["b.js", false],
      ["a.js", true],
    ]) {
      const changed = await edit(s, { [file]: "mended" });
      await s.say(report("successfully"));
      expect((await summary(s, changed)).ok).toBe(ok);
    }
  });

  test("an end marker alone cuts builds, and output that tells nothing is null", async () => {
    const marked = await puppet(open, ["--end-marker", "END", "--fail-marker", "BAD"]);
    const changed = await edit(marked, { a: "" });
    await marked.say("BAD\nEND\n");
    expect(await summary(marked, changed)).toMatchObject({ ok: false });
    const s = await puppet(open, []);
    await edit(s, { a: "" });
    await s.say("copied a\n");
    expect(await summary(s, changed)).toMatchObject({ ok: null, lastLines: "copied a", note: expect.any(String) });
  });
});

eachNeovim("verdicts and the editor", (open) => {
  test("a VS Code task's patterns serve as markers", async () => {
    const background = { beginsPattern: "^go$", endsPattern: "^over$" };
    const command = `${gate("a.x")}; sleep 0.1; echo go; echo a.x at 4: odd; echo over; cat`;
    const pattern = { regexp: "^(\\S+) at (\\d+): (.+)$", file: 1, line: 2, message: 3 };
    const s = await open(
      vscode([{ label: "w", command, isBackground: true, problemMatcher: { pattern, background } }]),
    );
    await s.json("overseer_run", { template: "w", settle_ms: 0 });
    expect(await verdict(s, await edit(s, { "a.x": "" }), { format: "text" })).toMatchObject({
      ok: false,
      output: "go\na.x at 4: odd\nover\n",
      diagnostics: [{ file: "a.x", line: 4 }],
    });
  });

  test("under restart_on_save, the run after the edit is the build", async () => {
    const s = await open({ "a.py": "pass" });
    await s.call("overseer_list_tasks");
    const restart = { 1: "restart_on_save", mode: "uv", paths: [join(s.dir, "a.py")] };
    await s.editor.userTask({ cmd: ["python3", "a.py"], components: ["on_exit_set_status", restart] });
    await until(async () => (await s.editor.tasks())[0].status === "SUCCESS");
    expect(await verdict(s, await edit(s, { "a.py": "\nmissing()" }))).toMatchObject({
      ok: false,
      diagnostics: [{ line: 2 }],
    });
    expect(await verdict(s, await edit(s, { "a.py": "pass" }))).toMatchObject({ ok: true });
  });

  test("a timeout names an editor that is suspended, and not the file", async () => {
    const s = await puppet(open);
    await s.say("START\nEND\n");
    process.kill(s.editor.pid, "SIGSTOP");
    const { error } = await s.error("await_build", { changed: await edit(s, { a: "" }), timeoutMs: 100 });
    process.kill(s.editor.pid, "SIGCONT");
    expect(error).toMatch(/Neovim did not answer.*suspended/);
  });

  test("output that the journal lost ends the build that it was in", async () => {
    const s = await open();
    await s.sh(`echo START; ${gate("go")}; echo BAD; yes ${"x".repeat(999)} | head -n 20000; echo END; cat`);
    const markers = { start_marker: "START", end_marker: "END", fail_marker: "BAD", after_version: 0 };
    await s.fail("overseer_await_build", { ...markers, timeout_ms: 0 });
    process.kill(s.pid, "SIGSTOP");
    write(s.dir, { go: "" });
    await (await s.another()).tail({ wait_for: "END", ...DONE });
    process.kill(s.pid, "SIGCONT");
    const { isError, blocks } = await s.raw("overseer_await_build", {
      ...markers,
      format: "summary",
      timeout_ms: 2000,
    });
    expect([isError, JSON.parse(blocks[0]).missedBytes > 0]).toEqual([true, true]);
  });
});
