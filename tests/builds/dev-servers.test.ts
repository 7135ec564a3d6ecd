import { expect, test } from "bun:test";
import { edit, verdict } from "../support/edits.ts";
import { onHosts } from "../support/hosts.ts";
import { fixture, freePort, npmBin, write } from "../support/system.ts";

const DONE = { timeout_ms: 30_000 };

onHosts(["local"], "a dev server", (open) => {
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
    expect(await verdict(s, await edit(s, { "data.csv": "" }))).toMatchObject({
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
