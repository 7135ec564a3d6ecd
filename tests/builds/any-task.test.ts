import { expect, test } from "bun:test";
import { join } from "node:path";
import { edit, verdict } from "../support/edits.ts";
import { onHosts } from "../support/hosts.ts";
import { puppet } from "../support/puppet.ts";
import { gate, until, vscode, write } from "../support/system.ts";

const DONE = { timeout_ms: 30_000 };

onHosts(["shared"], "a command that runs once", (open) => {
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

  test("its last step is waited for, also where the shell has turned into it", async () => {
    const steps = "sleep 2; echo All checks passed! && exec perl -e 'sleep 4; exit 1'";
    const s = await open({ a: "", "package.json": JSON.stringify({ scripts: { check: steps } }) });
    await s.sh(steps, { settle_ms: 0 });
    await s.json("overseer_run", { cmd: ["npm", "run", "check"], settle_ms: 0 });
    const verdicts = await Promise.all([1, 2].map((task) => verdict(s, ["a"], { task })));
    expect(verdicts).toMatchObject([{ ok: false }, { ok: false }]);
  });

  test("a compiler in a package has its places counted from the task's directory", async () => {
    const files = { "packages/api/src/a.ts": "", "packages/web/src/b.ts": "" };
    const s = await open(files);
    await s.sh("cd packages/api; echo 'src/a.ts(1,2): error TS1: no'; exit 2", DONE);
    expect((await verdict(s)).diagnostics).toMatchObject([{ file: "packages/api/src/a.ts" }]);
  });
});

onHosts(["nvim"], "verdicts and the editor", (open) => {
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
    const flood = await (await s.another()).tail({ wait_for: "END", timeout_ms: 55_000 });
    process.kill(s.pid, "SIGCONT");
    expect(flood.waited).toBe("matched");
    const { isError, blocks } = await s.raw("overseer_await_build", {
      ...markers,
      format: "summary",
      timeout_ms: 2000,
    });
    expect([isError, JSON.parse(blocks[0]).missedBytes > 0]).toEqual([true, true]);
  });
});
