import { expect, test } from "bun:test";
import { fixture, freePort, gate, vscode, write } from "../support/system.ts";
import { compare, withRelease, withReleaseAndNeovim } from "./released.ts";

const DONE = { timeout_ms: 30_000 };

/** The reply without what repeats its status line, to which keys may be added. */
async function read(s, input, tool?) {
  const { head: _head, bytes: _bytes, ...reply } = await s.tail(input, tool);
  return reply;
}

async function lifecycle(s, dir) {
  const script = "echo $WORD from $PWD http://localhost:1/; while read line; do echo got $line; done";
  const request = { cwd: "sub", env: { WORD: "hello" }, wait_for: "^hello" };
  const run = await s.sh(script, request);
  const task = String(run.id);
  const answers = {
    run,
    again: await s.sh(script, request),
    copy: await s.sh(script, { ...request, name: "copy" }),
    send: await read(s, { task, text: "one", wait_for: "^got one", ...DONE }, "overseer_send"),
    half: (await read(s, { task, text: "t", enter: false, timeout_ms: 1 }, "overseer_send")).status,
    rest: (await read(s, { task, text: "wo", wait_for: "^got two$" }, "overseer_send")).waited,
    restart: await s.json("overseer_restart", { task: "copy", wait_for: "^hello", fail_on: "never", ...DONE }),
    stop: await s.json("overseer_stop", { task }),
    stopped: (await read(s, { task, wait_for: "never" })).waited,
    exit: await s.sh("echo bye; exit 3", { name: "exits", ...DONE }),
    failed: await s.sh("echo broken; cat", { name: "fails", wait_for: "never", fail_on: "(?i)BROKEN" }),
    settled: await s.sh("echo first; cat", { name: "settles", settle_ms: 30_000 }),
    list: await s.json("overseer_list_tasks"),
    filtered: await s.json("overseer_list_tasks", { status: "RUNNING", filter: "cop" }),
    dispose: await s.json("overseer_dispose", { task: "copy", force: true }),
  };
  const port = await freePort();
  const server = await s.json("overseer_run", { cmd: ["node", fixture("server.mjs"), `${port}`], wait_port: port });
  const listening = [server.waited, (await read(s, { wait_port: port })).waited];
  const held = await s.raw("overseer_run", { cmd: ["cat"], cwd: dir, wait_port: port });
  return { ...answers, listening, held: held.isError };
}

async function reading(s, dir) {
  await s.sh(`seq 1 400; echo see http://localhost:1/; seq 1 30; ${gate("end")}`, {
    name: "long",
    ...DONE,
    wait_for: "^see",
  });
  await s.tail({ since: 430, wait_for: "^30$" });
  const refused = async (tool, input) => (await s.raw(tool, input)).isError;
  const cut = async (input) => Object.keys(await read(s, { lines: 400, max_bytes: 1000, ...input }));
  const answers = {
    last: await read(s, {}),
    since: await read(s, { task: "LON", since: 428 }),
    from: await read(s, { from: 5, lines: 2 }),
    grep: await read(s, { grep: "^39\\d$", context: 1, lines: 2 }),
    strings: await read(s, { lines: "3", since: null }),
    earlier: await read(s, { wait_for: "^see", lines: 1 }),
    timeout: await read(s, { wait_for: "never", timeout_ms: 1, lines: 1 }),
    cut: Object.fromEntries([...(await cut({})), ...(await cut({ from: 1 }))].map((key) => [key, true])),
    refusals: [
      await refused("overseer_tail", { task: "absent" }),
      await refused("overseer_tail", { unknown: 1 }),
      await refused("overseer_tail", { grep: "(" }),
      await refused("overseer_run", {}),
      await refused("overseer_run", { cmd: ["no-such-program"] }),
    ],
  };
  write(dir, { end: "" });
  return { ...answers, exited: await read(s, { task: "long", wait_for: "never", lines: 1 }) };
}

const TSC = `echo '1:00:00 AM - Starting compilation in watch mode...'
echo "a.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'."
echo '1:00:01 AM - Found 1 error. Watching for file changes.'
${gate("fixed")}
echo '1:00:02 AM - File change detected. Starting incremental compilation...'
echo '1:00:03 AM - Found 0 errors. Watching for file changes.'
cat`;

async function verdicts(s, dir) {
  const verdict = (input) => s.json("overseer_await_build", { ...DONE, ...input });
  await s.sh(TSC, { name: "types", wait_for: "Found" });
  const failure = await verdict({ task: "types", preset: "tsc", after_version: 0, format: "text" });
  const timeout = JSON.parse(await s.fail("overseer_await_build", { after_version: 1, timeout_ms: 1 }));
  write(dir, { fixed: "" });
  const pass = await verdict({ after_version: 1, format: "summary" });
  await s.sh("echo START; echo END; cat", { wait_for: "END" });
  const marked = await verdict({ start_marker: "START", end_marker: "END", after_version: 0, format: "raw" });
  return { failure, timeout, pass, marked };
}

for (const [host, suite] of [
  ["local", withRelease],
  ["nvim", withReleaseAndNeovim],
]) {
  const same = (story, fields, files = {}) =>
    compare(async ({ serve, dir }) => story(await serve(["overseer", "--host", host]), dir), {
      nvim: host === "nvim",
      fields,
      files,
    });

  suite(`the released overseer server's replies (${host})`, () => {
    test("run, send, restart, stop, list and dispose", async () => {
      const fields = `id name status exit_code cmd cwd time_start time_end origin total from waited match lines urls
        already_running duplicate_of disposed`;
      expect(await same(lifecycle, fields, { "sub/file": "" })).toMatchObject({
        listening: ["listening", "listening"],
      });
    });

    test("tail, and refusals", async () => {
      const { refusals } = await same(reading, "match match_text matches omitted next urls exit_code");
      expect(refusals).not.toContain(false);
    });

    test("await_build", async () => {
      const fields = "version ok diagnostics file line column severity code message diagnosticCount output error";
      expect(await same(verdicts, fields, { "a.ts": "" })).toMatchObject({
        failure: { ok: false },
        pass: { ok: true },
      });
    });
  });
}

const TEMPLATES = vscode(
  [
    { label: "dev", detail: "Serve", command: "echo up ${input:mode}; cat" },
    { label: "lint", command: "echo linted" },
    { label: "all", command: "echo done", dependsOn: ["lint"] },
  ],
  [{ id: "mode", type: "pickString", description: "Mode", options: ["fast", "slow"], default: "fast" }],
);

withReleaseAndNeovim("the released overseer server's replies in an editor", () => {
  test("templates, the guard, prompts and resources", async () => {
    const story = async ({ serve, editor, dir }) => {
      const s = await serve([]);
      const run = await s.json("overseer_run", { template: "dev", params: { mode: "slow" }, wait_for: "^up" });
      const users = await editor.userTask({ name: "users", cmd: "cat" });
      const uri = `overseer://task/${run.id}/output`;
      const text = async (address) => (await s.client.readResource({ uri: address })).contents[0].text;
      const role = async (name, input) => (await s.client.getPrompt({ name, arguments: input })).messages[0].role;
      const completed = { ref: { type: "ref/resource", uri: "overseer://task/{id}/output" } };
      return {
        run,
        templates: await s.json("overseer_list_templates", { cwd: dir, filter: "dev" }),
        guarded: (await s.raw("overseer_stop", { task: users })).isError,
        forced: await s.json("overseer_stop", { task: users, force: true }),
        prompts: await s.client.listPrompts(),
        roles: [await role("diagnose", { cwd: dir }), await role("directory_local_task", { name: "a", cmd: "b" })],
        resources: await s.client.listResources(),
        patterns: await s.client.listResourceTemplates(),
        completion: await s.client.complete({ ...completed, argument: { name: "id", value: "" } }),
        tasks: JSON.parse(await text("overseer://tasks")),
        output: (await text(uri)).split("\n").slice(1),
        compound: await s.json("overseer_run", { template: "all", ...DONE }),
        child: await s.json("overseer_list_tasks", { filter: "lint" }),
      };
    };
    const fields = "provider desc params type required default choices running_task_id children parent_id";
    expect(await compare(story, { nvim: true, files: TEMPLATES, fields })).toMatchObject({ guarded: true });
  });
});
