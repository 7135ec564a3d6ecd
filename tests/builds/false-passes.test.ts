import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { edit } from "../support/edits.ts";
import { onHosts } from "../support/hosts.ts";
import { MARKERS, puppet } from "../support/puppet.ts";
import { gate, git, project, until, worktree } from "../support/system.ts";

const FAILING = [...MARKERS, "--fail-marker", "BAD"];

onHosts(["local"], "what once passed though it was broken", (open) => {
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
    const run = [
      "import os, time",
      'open("running", "w")',
      'while not os.path.exists("a"): time.sleep(0.02)',
      "time.sleep(2)",
      'print("1 passed")',
    ].join("\n");
    const command = `echo waiting; ${gate("go")}; python3 run.py; cat`;
    const s = await open({ "run.py": run }, ["watch", "--", "sh", "-c", command]);
    await until(async () => (await s.json("get_live_output", { tailChars: 1 })).totalBytes > 0);
    await edit(s, { go: "" });
    await until(() => Bun.file(join(s.dir, "running")).exists());
    expect(await summary(s, await edit(s, { a: "" }))).toMatchObject({
      ok: null,
      note: expect.stringContaining("old files"),
    });
  });

  test("a file that the watcher let pass, and then a build for another", async () => {
    const s = await puppet(open, FAILING);
    const build = async () => {
      await s.say("START\n");
      await Bun.sleep(20);
      await s.say("END\n");
    };
    await build();
    await Bun.sleep(300);
    await edit(s, { ignored: "" });
    await Bun.sleep(2900);
    await edit(s, { watched: "" });
    await build();
    expect((await summary(s, ["ignored", "watched"])).note).toMatch(/^No build followed the save of "ignored" itself/);
    expect(await summary(s, ["watched"])).not.toContainKey("note");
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

  test("a file in a submodule, which is no other worktree", async () => {
    const s = await puppet(open, FAILING);
    git(s.dir, "init");
    git(s.dir, "-c", "protocol.file.allow=always", "submodule", "add", worktree(project({ "a.ts": "" })), "lib");
    const changed = await edit(s, { "lib/a.ts": "broken" });
    await s.say("START\nBAD\nEND\n");
    expect(await summary(s, changed)).toMatchObject({ version: 1, ok: false });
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
