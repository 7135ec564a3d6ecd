import { expect, test } from "bun:test";
import { BINARY } from "../../scripts/toolbox.ts";
import { startEditor } from "../support/editor.ts";
import { eachNeovim } from "../support/hosts.ts";
import { cli, fixture, freePort, gate, project, start, until, write } from "../support/system.ts";

const seq = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\n`).join("");

test.each([["tail"], ["list"], ["run", "true"], ["stop", "1"], ["restart", "1"]])(
  "%s without an editor exits with 125",
  async (...args) => {
    const words = args.filter((arg) => typeof arg === "string");
    expect(await cli(words)).toMatchObject({
      code: 125,
      stdout: "",
      stderr: expect.stringMatching(/^[^$]*run --host shared[^$]*$/),
    });
  },
);

test("check and doctor need no editor, and speak of none", async () => {
  const cwd = project();
  const [check, doctor] = [await cli(["check"], { cwd }), await cli(["doctor"], { cwd })];
  expect([check.code, doctor.code]).toEqual([3, 0]);
  expect(JSON.stringify([check, doctor])).not.toMatch(/nvim|neovim/i);
});

test("a usage error exits with 125", async () => {
  for (const args of [["--bogus"], ["-n", "x"], ["--timeout", "soon"], ["--grep", "("], ["a", "b"]]) {
    const result = await cli(["tail", ...args]);
    expect(result).toMatchObject({ code: 125, stdout: "" });
    expect(result.stderr).not.toContain("$NVIM");
  }
});

eachNeovim("the shell commands", (_open, { nvim }) => {
  async function shell() {
    const editor = await startEditor({ nvim });
    const options = { env: { NVIM: editor.address }, cwd: editor.dir };
    const run = (...args) => cli(args, options);
    const sh = (script, ...flags) => run("run", ...flags, "--", "sh", "-c", script);
    return { editor, options, run, sh, follow: (...args) => start([BINARY, "tail", "-f", ...args], options) };
  }

  test("tail prints the last lines, those since a number, or those that match", async () => {
    const { run, sh } = await shell();
    await sh("seq 30; exit 4", "--timeout", "9");
    expect(await run("tail")).toEqual({ code: 0, stdout: seq(21, 30), stderr: "" });
    expect((await run("tail", "seq", "-n", "2")).stdout).toBe(seq(29, 30));
    expect((await run("tail", "--since", "5")).stdout).toBe(seq(6, 30));
    expect(await run("tail", "--grep", "7$")).toMatchObject({ code: 0, stdout: "7:7\n17:17\n27:27\n" });
    expect(await run("tail", "--grep", "none")).toMatchObject({ code: 1, stdout: "" });
    expect(JSON.parse((await run("tail", "-n1", "--json")).stdout)).toEqual({
      id: 1,
      status: "FAILURE",
      exit_code: 4,
      total: 30,
      from: 30,
      lines: ["30"],
    });
    expect(await run("tail", "nope")).toMatchObject({ code: 125, stdout: "" });
    expect(await run("tail", "--wait", "-n", "1")).toMatchObject({ code: 4, stdout: "30\n" });
    expect(await run("tail", "-f", "-n", "1")).toMatchObject({ code: 4, stdout: "30\n" });
    expect((await run("tail", "--wait-for", "never")).code).toBe(1);
  });

  test("a wait's exit code says how it ended", async () => {
    const { run, sh } = await shell();
    await sh("seq 30; printf 'Sure? '; cat", "--wait-for", "Sure");
    expect(await run("tail", "--wait-for", "^5$", "-n", "2")).toMatchObject({ code: 0, stdout: "4\n5\n" });
    expect(await run("tail", "-f", "--wait-for", "Sure", "-n", "2")).toMatchObject({ code: 0, stdout: "30\nSure?\n" });
    expect((await run("tail", "--wait-for", "^9$", "--fail-on", "^3$")).code).toBe(1);
    expect((await run("tail", "--wait-for", "^5$", "--since", "5", "--timeout", "0.05")).code).toBe(124);
    expect((await run("tail", "-f", "--timeout", "0.05")).code).toBe(124);
  });

  test("-f loses and repeats nothing, and exits with the task's code", async () => {
    const { editor, sh, follow } = await shell();
    await sh(`seq 3; printf 4; ${gate("go")}; echo; seq 5 50000; printf end; exit 9`);
    const [plain, json] = [follow(), follow("--json", "--grep", "^(3|end)$")];
    await until(() => plain.output.stdout && json.output.stdout);
    write(editor.dir, { go: "" });
    expect(await plain.done).toEqual({ code: 9, stdout: `${seq(1, 50_000)}end\n`, stderr: "" });
    expect(
      (await json.done).stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toEqual([
      { line: 3, text: "3" },
      { line: 50_001, text: "end" },
      { id: 1, status: "FAILURE", exit_code: 9, total: 50_001, waited: "exited" },
    ]);
  });

  test("-f goes on through a restart, with the last words of each run", async () => {
    const { run, follow } = await shell();
    const port = String(await freePort());
    await run("run", "--wait-port", port, "node", fixture("server.mjs"), port);
    const follower = follow();
    await until(() => follower.output.stdout);
    expect(await run("restart", "server", "--wait-port", port)).toMatchObject({ code: 0, stdout: "1\n" });
    expect((await run("stop", "server")).code).toBe(0);
    const { code, stdout, stderr } = await follower.done;
    expect(stdout).toMatch(/^listening.*\nclosing\nlistening.*\nclosing\n$/);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/was restarted\n.*was stopped\n$/)]);
  });

  test("a closed pipe ends it quietly", async () => {
    const { sh, options } = await shell();
    await sh("while :; do seq 1000; sleep 0.01; done");
    const script = 'set -o pipefail; "$0" tail -f --since 0 | head -n 1';
    expect(await start(["bash", "-c", script, BINARY], options).done).toEqual({ code: 0, stdout: "1\n", stderr: "" });
  });

  test("run starts the user's task, here, and list shows it", async () => {
    const { editor, run, sh, options } = await shell();
    write(editor.dir, { "sub/Makefile": "hi:\n\t@echo $$WHO; pwd\n" });
    const made = await cli(["run", "--template", "make hi", "--env", "WHO=a=b", "--timeout", "9", "--json"], {
      ...options,
      cwd: `${editor.dir}/sub`,
    });
    expect(JSON.parse(made.stdout).lines).toEqual(["a=b", `${editor.dir}/sub`]);
    expect(await sh("echo up; cat", "--name", "idle")).toMatchObject({ code: 0, stdout: "2\n" });
    expect((await sh("echo no; exit 3")).code).toBe(3);
    expect((await run("run", "no-such-program")).code).toBe(125);
    expect(JSON.parse((await run("list", "--json")).stdout)[1]).toMatchObject({ id: 2, name: "idle", origin: "user" });
    expect((await run("list")).stdout).toMatch(
      /^ +ID +STATUS.*\n +3 +FAILURE +3 +user .*\n +2 +RUNNING +- +user +idle\n/,
    );
    expect(JSON.parse((await run("stop", "idle", "--json")).stdout)).toEqual({ id: 2, status: "CANCELED" });
  });
});
