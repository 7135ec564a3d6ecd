import { expect, test } from "bun:test";
import { onHosts } from "../support/hosts.ts";
import { MARKERS, puppet } from "../support/puppet.ts";
import { until } from "../support/system.ts";

const build = (text) => `START\n${text}\nEND\n`;
const ISO = expect.stringMatching(/^\d{4}-.*Z$/);

onHosts(["local", "nvim"], "builds", (open, { kind }) => {
  test("the status follows a build from start to end", async () => {
    const s = await puppet(open);
    expect(await s.json("get_build_status")).toMatchObject({
      state: "starting",
      latestCompletedVersion: 0,
      host: kind,
      pid: expect.any(Number),
      startedAt: ISO,
    });
    await s.say("noise\n\x1b[32mSTART\x1b[0m\none\n");
    expect(await s.json("get_build_status")).toMatchObject({ state: "running", activeVersion: 1 });
    const waiting = s.json("await_build", { afterVersion: 0 });
    await s.say("END\nnoise\n");
    const output = "\x1b[32mSTART\x1b[0m\none\nEND\n";
    expect(await waiting).toMatchObject({
      version: 1,
      ok: null,
      output,
      startedAt: ISO,
      completedAt: ISO,
      truncated: false,
    });
    expect(await s.json("get_build_status")).toMatchObject({
      state: "idle",
      lastCompletedAt: ISO,
      latestVersion: { version: 1, outputLength: output.length },
    });
    expect((await s.json("get_build", { format: "text" })).output).toBe("START\none\nEND\n");
    expect(await s.json("get_build", { format: "summary" })).not.toHaveProperty("output");
  });

  test("builds in one chunk each get their own lines, and the last 20 are kept", async () => {
    const s = await puppet(open);
    await s.say(Array.from({ length: 25 }, (_, index) => build(index + 1)).join(""));
    expect((await s.json("get_build")).output).toBe(build(25));
    expect(await s.json("await_build", { afterVersion: 2 })).toMatchObject({
      version: 6,
      skipped: 3,
      output: build(6),
    });
    expect(await s.error("get_build", { version: 5 })).toMatchObject({
      code: "INVALID_ARGUMENT",
      oldestAvailableVersion: 6,
      latestCompletedVersion: 25,
    });
  });

  test("errors on stderr stay in the build whose markers are on stdout", async () => {
    const script = "for n in $(seq 200); do echo START; echo $n >&2; echo END; done; cat";
    const s = await open({}, ["watch", ...MARKERS, "--", "sh", "-c", script]);
    await s.json("await_build", { afterVersion: 199 });
    for (let version = 181; version <= 200; version++)
      expect((await s.json("get_build", { version })).output).toBe(build(version));
  });

  test("a split character stays whole, and an end marker needs no newline", async () => {
    const s = await puppet(open);
    const bytes = Buffer.from("START\n😀\nEND");
    await s.say(bytes.subarray(0, 8));
    await s.say(bytes.subarray(8));
    expect((await s.json("await_build", { afterVersion: 0 })).output).toBe("START\n😀\nEND");
  });

  test("a build that is cut short is kept, and satisfies no wait", async () => {
    const s = await puppet(open);
    await s.say(`START\nfirst\n${build("second")}`);
    expect((await s.json("await_build", { afterVersion: 0 })).version).toBe(2);
    expect(await s.json("get_build", { version: 1 })).toMatchObject({ superseded: true, output: "START\nfirst\n" });
  });

  test("--regex and --fail-marker give a verdict, with the common forms of error", async () => {
    const s = await puppet(open, [
      "--regex",
      "--start-marker",
      "^go \\d+$",
      "--end-marker",
      "^took",
      "--fail-marker",
      "(?i)broken",
    ]);
    await s.say("go 1\nit took a while\ntook 1\ngo 2\nsrc/a.c:3:5: error: Broken\ntook 2\n");
    expect(await s.json("get_build", { version: 1 })).toMatchObject({
      ok: true,
      output: "go 1\nit took a while\ntook 1\n",
    });
    expect(await s.json("get_build")).toMatchObject({
      ok: false,
      diagnostics: [{ file: "src/a.c", line: 3, column: 5 }],
    });
  });

  test("diagnostics are bounded and counted", async () => {
    const s = await puppet(open);
    await s.say(build(Array.from({ length: 500 }, (_, index) => `a.c:${index + 1}:1: error: no`).join("\n")));
    const { ok, diagnostics, diagnosticCount } = await s.json("get_build", { format: "summary" });
    expect([ok, diagnostics.length, diagnosticCount]).toEqual([false, 20, 500]);
  });

  test("past maxChars the middle is left out, and offset pages through it", async () => {
    const s = await puppet(open);
    const whole = build("a😀".repeat(10_000));
    await s.say(whole);
    const cut = await s.json("get_build");
    expect(cut.output.length).toBeLessThanOrEqual(20_000);
    expect(cut).toMatchObject({
      truncated: true,
      outputLength: whole.length,
      output: expect.stringMatching(/^START\n.*left out.*\nEND\n$/),
    });
    let paged = "";
    for (let offset = 0; offset !== undefined; ) {
      const page = await s.json("get_build", { offset, maxChars: 7001 });
      expect(page.output.isWellFormed()).toBe(true);
      paged += page.output;
      offset = page.nextOffset;
    }
    expect(paged).toBe(whole);
  });

  test("a timeout says whether a build is open, and live output shows it", async () => {
    const s = await puppet(open);
    await s.say(build(1));
    expect(await s.error("await_build", { timeoutMs: 20 })).toMatchObject({
      code: "TIMEOUT",
      state: "idle",
      error: expect.stringContaining("No build is open"),
    });
    await s.say("START\nstuck here");
    expect(await s.error("await_build", { timeoutMs: 20 })).toMatchObject({
      code: "TIMEOUT",
      latestCompletedVersion: 1,
      error: expect.stringContaining("Build 2 is still open"),
      lastLines: expect.stringMatching(/stuck here$/),
    });
    expect(await s.json("get_live_output", { tailChars: 4 })).toMatchObject({
      output: "here",
      outputLength: 4,
      truncated: true,
    });
    expect(await s.json("get_live_output")).toMatchObject({ output: `${build(1)}START\nstuck here`, truncated: false });
    expect((await s.error("await_build", { timeoutMs: 120_001 })).code).toBe("INVALID_ARGUMENT");
  });

  test("where no watcher is recognised, the status and each timeout name the flags", async () => {
    const s = await puppet(open, []);
    await s.say("compiling\nfine\n");
    const advice = expect.stringMatching(/--preset.*--start-marker/);
    expect(await s.json("get_build_status")).toMatchObject({ preset: null, note: advice });
    expect(await s.error("await_build", { timeoutMs: 20 })).toMatchObject({ error: advice });
  });

  test("a background wait completes or fails, and their number has a limit", async () => {
    const s = await puppet(open);
    const { id, ...started } = await s.json("start_build_wait");
    expect(started).toEqual({ afterVersion: 0, status: "pending", startedAt: ISO });
    expect((await s.json("get_build_wait", { id })).status).toBe("pending");
    await s.say(build(1));
    expect((await until(async () => (await s.json("get_build_wait", { id })).result)).output).toBe(build(1));
    const short = await s.json("start_build_wait", { timeoutMs: 1 });
    await until(async () => (await s.raw("get_build_wait", { id: short.id })).isError);
    expect((await s.error("get_build_wait", { id: short.id })).code).toBe("TIMEOUT");
    for (let count = 0; count < 100; count++) await s.json("start_build_wait");
    expect((await s.error("get_build_wait", { id })).code).toBe("INVALID_ARGUMENT");
    expect((await s.error("start_build_wait")).error).toContain("100 waits are pending");
  });
});
