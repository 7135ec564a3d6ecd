import { expect, test } from "bun:test";
import { rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { onHosts } from "../support/hosts.ts";
import { MARKERS, puppet } from "../support/puppet.ts";
import { write } from "../support/system.ts";

const changed = ["a.c"];

/** Keeps clear of the file system's clock, which ticks every few milliseconds. */
async function edit(s) {
  await Bun.sleep(30);
  write(s.dir, { "a.c": String(Math.random()) });
  await Bun.sleep(30);
}

onHosts(["shared"], "changed", (open) => {
  test("a build that began before the edit is no answer, even if it ends after it", async () => {
    const s = await puppet(open);
    await s.say("START\n");
    await edit(s);
    utimesSync(join(s.dir, "a.c"), 0, 0);
    await s.say("END\n");
    expect((await s.error("await_build", { changed, timeoutMs: 400 })).error).toContain("No build followed the edit");
    const waiting = s.json("await_build", { changed });
    await s.say("START\nEND\n");
    expect((await waiting).version).toBe(2);
  });

  test("a build that has finished is the answer without a wait, by any spelling of the path", async () => {
    const s = await puppet(open);
    await edit(s);
    await s.say("START\nEND\n");
    for (const path of ["a.c", "./x/../a.c", join(s.dir, "a.c")]) {
      expect((await s.json("await_build", { changed: [path], timeoutMs: 0 })).version).toBe(1);
    }
  });

  test("of two builds for one save, the answer is the later", async () => {
    const s = await puppet(open);
    await edit(s);
    const waiting = s.json("await_build", { changed });
    await s.say("START\nEND\nSTART\n");
    await Bun.sleep(400);
    await s.say("END\n");
    expect((await waiting).version).toBe(2);
  });

  test("a watcher with no start line is dated by its duration", async () => {
    const s = await puppet(open, []);
    await s.say("webpack 5.1.0 compiled successfully in 5 ms\n");
    await s.json("await_build", { afterVersion: 0 });
    await edit(s);
    await s.say("webpack 5.1.0 compiled successfully in 9000 ms\n");
    expect((await s.error("await_build", { changed, timeoutMs: 400 })).code).toBe("TIMEOUT");
    await s.say("webpack 5.1.0 compiled with 1 error in 5 ms\n");
    expect(await s.json("await_build", { changed })).toMatchObject({ version: 3, ok: false });
  });

  test("a misspelt path does not get the build from before the edit", async () => {
    const s = await puppet(open);
    await edit(s);
    await s.say("START\nEND\n");
    await edit(s);
    const waiting = s.json("await_build", { changed: ["a.cc"] });
    await Bun.sleep(500);
    await s.say("START\nEND\n");
    expect(await waiting).toMatchObject({ version: 2, note: expect.stringContaining("misspelt") });
  });

  test("a link that was pointed elsewhere counts as changed", async () => {
    const s = await puppet(open, undefined, { old: "" });
    await Bun.sleep(30);
    await s.say("START\nEND\n");
    await Bun.sleep(30);
    symlinkSync("old", join(s.dir, "a.c"));
    expect((await s.error("await_build", { changed, timeoutMs: 400 })).code).toBe("TIMEOUT");
  });

  test("a deletion counts though the server's directory has a file of that name", async () => {
    const s = await open({ "a.c": "", "web/a.c": "" }, [
      "watch",
      ...MARKERS,
      "--cwd",
      "web",
      "--",
      "sh",
      "-c",
      "sleep 0.1; echo START; echo END; cat",
    ]);
    await s.json("await_build", { changed });
    rmSync(join(s.dir, "web/a.c"));
    expect(await s.fail("await_build", { changed, timeoutMs: 400 })).toContain("TIMEOUT");
  });

  test("a timeout names the file that no build followed", async () => {
    const s = await puppet(open, undefined, { notes: "" });
    await s.say("START\nEND\n");
    await edit(s);
    expect((await s.error("await_build", { changed: ["a.c", "notes"], timeoutMs: 50 })).error).toContain(
      'edit of "a.c"',
    );
  });

  test("a directory is refused, and a path that does not exist is named", async () => {
    const s = await puppet(open);
    expect((await s.error("await_build", { changed: ["."] })).error).toContain("is a directory");
    await Bun.sleep(30);
    await s.say("START\nEND\n");
    expect((await s.json("await_build", { changed: ["typo.c"] })).assumedDeleted).toEqual(["typo.c"]);
  });
});
