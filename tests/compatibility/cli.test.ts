import { expect, test } from "bun:test";
import { fixture, freePort, vscode } from "../support/system.ts";
import { compare, withRelease, withReleaseAndNeovim } from "./released.ts";

const CLIENTS = ["claude", "codex", "gemini", "copilot", "opencode", "cursor", "antigravity"];
const sh = (script: string) => ["--", "sh", "-c", script];
const bash = (command: string) => ({
  input: JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } }),
});

/** Runs each step in turn: the released exit code, the arguments, and options. What a script reads must stay. */
async function steps(list, options = {}) {
  const story = async ({ shell, editor }) => {
    const answers = {};
    for (const [index, [, args, more]] of list.entries()) {
      const bySocket = args[0] !== "hook" && editor && index % 2 === 0;
      const { code, stdout } = bySocket
        ? await shell(args.toSpliced(1, 0, "--socket", editor.address), { env: { NVIM: "" } })
        : await shell(args, more);
      const lines = stdout.split("\n").filter(Boolean);
      const printed = args.includes("--json") ? lines.map((line) => JSON.parse(line)) : lines;
      answers[`${index}: ${args.join(" ")}`] = more?.codeOnly ? { code } : { code, printed };
    }
    return answers;
  };
  const released = await compare(story, options);
  expect(Object.values(released).map(({ code }) => code)).toEqual(list.map(([code]) => code));
}

withRelease("the released commands without an editor", () => {
  test("exit codes", () =>
    steps([
      [0, ["--version"], { codeOnly: true }],
      [125, ["no-such-command"]],
      [125, ["list"]],
      [125, ["tail", "--lines", "many"]],
      [125, ["watch"]],
      [125, ["setup", "no-such-client"]],
      [1, ["doctor"], { codeOnly: true }],
      [0, ["hook"], bash("npm run dev")],
      [2, ["hook"], { ...bash("npm run dev"), env: { NVIM: "/an/editor" }, codeOnly: true }],
      [0, ["hook"], { ...bash("ls"), env: { NVIM: "/an/editor" } }],
      [0, ["hook"], { input: "no JSON", env: { NVIM: "/an/editor" } }],
    ]));

  test("setup has the same fields for every client", async () => {
    const story = async ({ shell }) => {
      const answers = {};
      for (const client of CLIENTS) {
        const { file, rulesFile, ...rest } = JSON.parse(
          (await shell(["setup", client, "--host", "auto", "--json"])).stdout,
        );
        // The others hold the path of the program itself.
        const types = Object.entries(rest).map(([key, value]) => [key, typeof value]);
        answers[client] = { file, rulesFile, types: Object.fromEntries(types) };
      }
      return answers;
    };
    expect(await compare(story, { fields: "client config command note rules hook" })).toContainAllKeys(CLIENTS);
  });
});

withReleaseAndNeovim("the released shell commands, by $NVIM and by --socket", () => {
  test("tail", () =>
    steps(
      [
        [3, ["run", "--name", "count", "--timeout", "30", ...sh("seq 12; exit 3")]],
        [0, ["tail"]],
        [0, ["tail", "count", "-n", "2", "--json"]],
        [0, ["tail", "--since", "10"]],
        [0, ["tail", "--grep", "^1.$"]],
        [1, ["tail", "--grep", "never"]],
        [3, ["tail", "-f", "--json"]],
        [3, ["tail", "--wait"]],
        [0, ["tail", "--wait-for", "^12$"]],
        [1, ["tail", "--wait-for", "never"]],
        [1, ["tail", "--wait-for", "^12$", "--fail-on", "^2$"]],
        [125, ["tail", "absent"]],
      ],
      { nvim: true, fields: "line text status exit_code total" },
    ));

  test("run, restart, list and stop", () =>
    steps(
      [
        [0, ["run", "--cwd", "sub", "--env", "A=up", "--wait-for", "up", "--json", ...sh("echo $A $PWD; cat")]],
        [124, ["tail", "--wait-for", "never", "--timeout", "0.05"]],
        [0, ["run", "--template", "dev", "--param", "word=ready", "--wait-for", "^ready"]],
        [0, ["restart", "dev", "--wait-for", "^ready", "--timeout", "30", "--json"]],
        [1, ["restart", "dev", "--wait-for", "never", "--fail-on", "^ready"]],
        [0, ["stop", "dev", "--json"]],
        [0, ["list", "--json"]],
        [0, ["list"]],
        [125, ["run", "--", "no-such-program"]],
      ],
      {
        nvim: true,
        files: {
          "sub/file": "",
          ...vscode(
            [{ label: "dev", command: "echo ${input:word}; cat" }],
            [{ id: "word", type: "promptString", description: "Word" }],
          ),
        },
      },
    ));

  test("--wait-port, and doctor", async () => {
    const story = async ({ shell }) => {
      const port = String(await freePort());
      const run = await shell(["run", "--wait-port", port, "--json", "--", "node", fixture("server.mjs"), port]);
      const doctor = await shell(["doctor", "--json"]);
      const { ok, checks } = JSON.parse(doctor.stdout);
      const byName = Object.fromEntries(checks.map((check) => [check.name, check]));
      return { codes: [run.code, doctor.code], waited: JSON.parse(run.stdout).waited, ok, byName };
    };
    const released = await compare(story, { nvim: true, fields: "name status detail" });
    expect(released).toMatchObject({ codes: [0, 0], waited: "listening", ok: true });
  });
});
