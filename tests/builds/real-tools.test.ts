import { expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../support/client.ts";
import { startEditor } from "../support/editor.ts";
import { edit } from "../support/edits.ts";
import { eachNeovim, onHosts } from "../support/hosts.ts";
import { TSCONFIG } from "../support/repository.ts";
import { npmBin, project, until, write } from "../support/system.ts";

const TOOLS = {
  tsc: {
    cmd: [npmBin("tsc"), "--watch"],
    files: TSCONFIG,
    file: "a.ts",
    source: (broken) => `export {};\nconst a: number = ${broken ? '"1"' : 1};\n`,
    message: "not assignable",
  },
  vitest: {
    cmd: [npmBin("vitest"), "--watch", "--globals"],
    file: "a.test.js",
    source: (broken) => `test("adds", () => {\n  expect(1 + 1).toBe(${broken ? 3 : 2});\n});\n`,
    message: "expected 2 to be 3",
  },
  esbuild: {
    cmd: [npmBin("esbuild"), "a.js", "--bundle", "--outdir=dist", "--watch"],
    file: "a.js",
    source: (broken) => `console.log(1);\n${broken ? 'import "./missing.js";' : ""}\n`,
    message: "Could not resolve",
  },
};

/** An edit that fails, and its fix. */
async function editAndFix({ file, source, message }, dir, verdict) {
  expect(JSON.parse(await verdict())).toMatchObject({ version: 1, ok: true, diagnostics: [] });
  write(dir, { [file]: source(true) });
  const failed = await verdict();
  expect(JSON.parse(failed)).toMatchObject({
    ok: false,
    diagnostics: [{ file, line: 2, message: expect.stringContaining(message) }],
  });
  expect(failed.length).toBeLessThan(1000);
  write(dir, { [file]: source(false) });
  expect(JSON.parse(await verdict())).toMatchObject({ ok: true, diagnostics: [] });
}

onHosts(["local"], "a real watcher, with no markers", (open) => {
  for (const [name, tool] of Object.entries(TOOLS)) {
    const files = { ...tool.files, [tool.file]: tool.source(false) };
    const wanted = { changed: [tool.file], format: "summary" };

    test(`${name} under watch`, async () => {
      const s = await open(files, ["watch", "--", ...tool.cmd]);
      await editAndFix(tool, s.dir, () => s.call("await_build", wanted));
      expect((await s.json("get_build_status")).preset).toBe(name);
    });

    test(`${name} as a task`, async () => {
      const s = await open(files);
      await s.json("overseer_run", { cmd: tool.cmd });
      await editAndFix(tool, s.dir, () => s.call("overseer_await_build", wanted));
    });
  }

  test("vitest's failure stands when another file's tests are run again", async () => {
    const { cmd, source } = TOOLS.vitest;
    const s = await open({ "a.test.js": source(true), "b.test.js": source(false) }, ["watch", "--", ...cmd]);
    const verdict = () => s.json("await_build", { changed: ["a.test.js", "b.test.js"], format: "summary" });
    await verdict();
    write(s.dir, { "b.test.js": `${source(false)}// harmless` });
    expect(await verdict()).toMatchObject({ version: 2, ok: false, diagnostics: [{ file: "a.test.js", line: 2 }] });
  });

  test.each(["tap", "spec"])("so does that of node --test (%s), until its test passes or is gone", async (reporter) => {
    const testOf = (name, value) => `require("node:test")("${name}", () => require("node:assert").ok(${value}));\n`;
    const slow = 'require("node:test")("b", () => new Promise((end) => setTimeout(end, 900)));\n';
    const files = { "a.test.js": testOf("a", 'require("./lib.js")'), "b.test.js": slow };
    const cmd = ["node", "--test", `--test-reporter=${reporter}`, "--watch"];
    const s = await open({ ...files, "lib.js": "module.exports = false;" }, ["watch", "--", ...cmd]);
    const after = async (changes) => s.json("await_build", { changed: await edit(s, changes), format: "summary" });
    const failure = { ok: false, diagnostics: [{ file: "a.test.js", line: 1 }] };
    expect(await s.json("await_build", { afterVersion: 0, format: "summary" })).toMatchObject(failure);
    expect(await after({ "b.test.js": testOf("b", 1) })).toMatchObject(failure);
    expect((await after({ "lib.js": "module.exports = true;" })).ok).toBe(true);
    expect(await after({ "lib.js": "module.exports = 0;" })).toMatchObject(failure);
    expect(await after({ "b.test.js": testOf("b", 2) })).toMatchObject(failure);
    expect((await after({ "a.test.js": testOf("renamed", true) })).ok).toBe(true);
  });

  test("a deleted file gets its verdict", async () => {
    const s = await open({ ...TSCONFIG, "a.ts": 'import { b } from "./b";\nb;', "b.ts": "export const b = 1;" }, [
      "watch",
      "--",
      ...TOOLS.tsc.cmd,
    ]);
    await s.json("await_build", { changed: ["b.ts"] });
    rmSync(join(s.dir, "b.ts"));
    expect(await s.json("await_build", { changed: ["./b.ts"] })).toMatchObject({
      ok: false,
      diagnostics: [{ file: "a.ts", line: 1 }],
    });
  });
});

eachNeovim(
  "a watcher that the user started earlier",
  (open, { nvim, mode }) => {
    test("gives verdicts, also after the user restarts it", async () => {
      const tool = TOOLS.tsc;
      const s = await open({ ...tool.files, [tool.file]: tool.source(false), out: "" });
      const task = await s.editor.userTask({ cmd: ["sh", "-c", '"$@" | tee out', "sh", ...tool.cmd] });
      await until(() => readFileSync(join(s.dir, "out"), "utf8").includes("Watching"));
      const verdict = (input) => s.json("overseer_await_build", { task, format: "summary", ...input });
      expect(await verdict({ after_version: 0 })).toMatchObject({ version: 1, ok: true });
      write(s.dir, { [tool.file]: tool.source(true) });
      const failed = await verdict({ changed: [tool.file] });
      expect(failed).toMatchObject({ ok: false, diagnostics: [{ file: "a.ts", line: 2 }] });
      await s.editor.action(task, "restart");
      expect(await verdict({ after_version: failed.version })).toMatchObject({
        ok: false,
        version: failed.version + 1,
      });
    });

    test("gives no fresh verdict from output that came before any client, and says why", async () => {
      const dir = project({ a: "" });
      const editor = await startEditor({ dir, nvim, mode });
      await editor.userTask({ cmd: "echo START; echo END; echo START; echo END; sleep 0.1; echo > a; cat" });
      await until(() => readFileSync(join(dir, "a"), "utf8"));
      const s = await connect([], { env: { NVIM: editor.address } });
      const wanted = { changed: ["a"], start_marker: "START", end_marker: "END", timeout_ms: 300 };
      expect(await s.fail("overseer_await_build", wanted)).toMatch(/before any client connected.*after_version: 1/);
    });

    test("has its problem matcher's findings used", async () => {
      const s = await open();
      const task = await s.editor.userTask({
        cmd: ["sh", "-c", "read go; echo START; echo oops a.x line 4 odd syntax; echo END; cat"],
      });
      const pattern = { regexp: "^oops (\\S+) line (\\d+) (.+)$", file: 1, line: 2, message: 3 };
      await s.editor.lua(
        "local id, matcher = ... require('overseer.task_list').get(id):add_component({ 'on_output_parse', problem_matcher = matcher })",
        task,
        { pattern, background: { beginsPattern: "START", endsPattern: "END" } },
      );
      await s.call("overseer_send", { task, text: "", force: true, wait_for: "END" });
      expect(
        await s.json("overseer_await_build", { task, start_marker: "START", end_marker: "END", after_version: 0 }),
      ).toMatchObject({
        ok: false,
        diagnostics: [{ file: "a.x", line: 4, severity: "error", message: "odd syntax" }],
      });
    });
  },
  ["t", "n"],
);
