import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { MARKERS, puppet } from "../support/puppet.ts";
import { until, write } from "../support/system.ts";
import { compare, withRelease, withReleaseAndNeovim } from "./released.ts";

const build = (text) => `START\n${text}\nEND\n`;
const ONE_BUILD = "echo START; pwd; echo END; cat";

async function builds({ serve, dir }) {
  const open = async (_files, args) => ({ ...(await serve(args)), dir });
  const s = await puppet(open, [...MARKERS, "--fail-marker", "BAD"]);
  const answers = { starting: await s.json("get_build_status") };
  await s.say("START\n\x1b[31mBAD\x1b[0m\n");
  answers.running = await s.json("get_build_status");
  answers.timeout = await s.error("await_build", { timeoutMs: 1 });
  const { id, ...pending } = await s.json("start_build_wait", { afterVersion: 0, timeoutMs: 30_000 });
  await s.say("END\n");
  const { id: _id, ...completed } = await until(async () => {
    const wait = await s.json("get_build_wait", { id });
    return wait.result && wait;
  });
  Object.assign(answers, {
    pending,
    completed,
    idle: await s.json("get_build_status"),
    raw: await s.json("await_build", { afterVersion: 0 }),
    summary: await s.json("get_build", { format: "summary" }),
    page: await s.json("get_build", { version: 1, format: "text", offset: 2, maxChars: 5 }),
    live: await s.json("get_live_output", { tailChars: 8 }),
  });
  await s.say(`START\n${build("a.c:3:5: error: BAD name")}`);
  answers.superseded = await s.json("get_build", { version: 2 });
  answers.placed = await s.json("await_build", { afterVersion: 1, format: "text", maxChars: 1000 });
  await s.say(build("fine").repeat(22));
  answers.skipped = await s.json("await_build", { afterVersion: 1 });
  answers.expired = await s.error("get_build", { version: 1 });
  return answers;
}

const POLLER = `until [ -s a.txt ]; do sleep 0.01; done; sleep 0.1; echo START; cat a.txt; echo END; cat`;

for (const [host, suite] of [
  ["local", withRelease],
  ["nvim", withReleaseAndNeovim],
]) {
  const nvim = host === "nvim";

  suite(`the released watch server's replies (${host})`, () => {
    test("the status, builds, waits and errors", async () => {
      const fields = `state pid latestCompletedVersion activeVersion startedAt lastCompletedAt latestVersion host version
        completedAt durationMs ok diagnostics diagnosticCount output outputLength truncated nextOffset lastLines skipped
        superseded error code oldestAvailableVersion`;
      expect(await compare(builds, { nvim, fields, files: { "a.c": "" } })).toMatchObject({ idle: { host } });
    });

    test("changed files, and an exit", async () => {
      const story = async ({ serve, dir }) => {
        const s = await serve(["watch", "--host", host, ...MARKERS, "--", "sh", "-c", POLLER]);
        write(dir, { "a.txt": "edited\n" });
        const changed = await s.json("await_build", { changed: ["a.txt", "gone.txt"] });
        // Neovim no longer tells the pid of a job that has ended at once.
        const ended = await serve(["watch", "--preset", "tsc", "sh", "-c", "sleep 0.5; echo last; exit 4"]);
        const exited = JSON.parse(await ended.fail("await_build", { afterVersion: 0 }));
        return { changed, exited, status: await ended.json("get_build_status") };
      };
      const fields = "assumedDeleted note exitCode signal finalOutput preset";
      expect(await compare(story, { nvim, fields })).toMatchObject({ exited: { code: "EXITED", exitCode: 4 } });
    });
  });
}

withRelease("the released configuration of watch", () => {
  const VARIABLES = {
    MARKER_WATCH_MCP_COMMAND: "sh",
    MARKER_WATCH_MCP_ARGS: JSON.stringify(["-c", ONE_BUILD]),
    MARKER_WATCH_MCP_CWD: "sub",
    MARKER_WATCH_MCP_START_MARKER: "START",
    MARKER_WATCH_MCP_END_MARKER: "END",
    MARKER_WATCH_MCP_LOG_FILE: "watch.log",
  };
  const FLAGS = ["--regex", "--start-marker", "^ST", "--end-marker", "D$", "--cwd", "sub", "--log-file", "watch.log"];
  const BEATEN = { MARKER_WATCH_MCP_CWD: "absent", MARKER_WATCH_MCP_END_MARKER: "never" };

  test.each([
    ["variables", [], VARIABLES],
    ["flags, which beat variables", [...FLAGS, "sh", "-c", ONE_BUILD], BEATEN],
  ])("by %s", async (_title, args, env) => {
    const story = async ({ serve, dir }) => {
      const { output } = await (await serve(["watch", ...args], env)).json("await_build", { afterVersion: 0 });
      await until(() => readFileSync(join(dir, "watch.log"), "utf8") === output);
      return { output };
    };
    expect(await compare(story, { files: { "sub/file": "" } })).toEqual({ output: build("DIR/sub") });
  });
});
