import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BINARY, ROOT } from "../../scripts/toolbox.ts";
import { connect } from "../support/client.ts";
import { cli, defer, fixture, gate, npmBin, project, until, write } from "../support/system.ts";

const BUNDLE = join(ROOT, "dist/overseer-mcp.js");
const RUNTIMES = {
  "the binary": [BINARY],
  Bun: [npmBin("bun"), BUNDLE],
  Node: ["node", BUNDLE],
  Deno: [npmBin("deno"), "run", "-A", "--no-lock", BUNDLE],
};

describe.each(Object.keys(RUNTIMES))("a supervisor on %s", (name) => {
  const hasTerminal = process.platform === "linux" || ["the binary", "Bun"].includes(name);
  async function open() {
    const cwd = project();
    defer(() => cli(["down"], { cwd }));
    return connect(["overseer", "--host", "shared"], { command: RUNTIMES[name], cwd, env: { SHELL: "/my/shell" } });
  }

  test("loses no line of 20 floods", async () => {
    const s = await open();
    for (let round = 0; round < 20; round++) {
      const { id, total, lines, exit_code } = await s.sh("seq 20000; exit 3", { timeout_ms: 60_000 });
      expect([total, lines.at(-1), exit_code]).toEqual([20_000, "20000", 3]);
      await s.call("overseer_dispose", { task: id });
    }
  });

  test.skipIf(process.platform !== "linux")("keeps a finished task's terminal only while that is held", async () => {
    const s = await open();
    const done = { timeout_ms: 30_000 };
    const left = await s.sh(`trap '' HUP; (${gate("go")}; echo late) &`, done);
    const [{ supervisor_pid }] = JSON.parse((await cli(["list", "--all", "--json"])).stdout);
    const descriptors = () => readdirSync(`/proc/${supervisor_pid}/fd`).length;
    const before = descriptors();
    await Promise.all(
      [true, true, true, false, false].map((terminal) => s.sh("true", { terminal, name: "a", ...done })),
    );
    await until(() => descriptors() <= before);
    write(left.cwd, { go: "" });
    // `script` takes its terminal with it.
    if (["the binary", "Bun"].includes(name))
      await until(async () => (await s.tail({ task: left.id, since: 0 })).lines.includes("late"));
  });

  test.skipIf(!hasTerminal)("gives a terminal, the exact environment and a gentle stop", async () => {
    const s = await open();
    const show = { cmd: ["printenv", "a.b", "SHELL", "TERM"], env: { "a.b": "it's" }, timeout_ms: 9000 };
    expect((await s.json("overseer_run", show)).lines).toEqual(["it's", "/my/shell", "xterm-256color"]);
    const { id, lines } = await s.sh(`stty size; read word; echo got $word; node ${fixture("careful.mjs")} 1200`);
    expect(lines).toEqual(["40 120"]);
    expect((await s.tail({ task: id, text: "hi", wait_for: "^up" }, "overseer_send")).lines).toContain("got hi");
    expect(await s.json("overseer_stop", { task: id })).toEqual({ id, status: "CANCELED" });
    expect((await s.tail()).lines.at(-1)).toBe("cleaned up");
    expect((await s.sh("printf '\\033[?1049h\\033[2;3Hfull'; cat", { wait_for: "full" })).lines).toEqual([
      "",
      "  full",
    ]);
  });
});
