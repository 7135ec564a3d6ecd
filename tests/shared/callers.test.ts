import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { getPriority } from "node:os";
import { BINARY } from "../../scripts/toolbox.ts";
import { onHosts } from "../support/hosts.ts";
import { cli, defer, project, start } from "../support/system.ts";

test.skipIf(!existsSync("/usr/bin/prlimit") || getPriority() > 10)(
  "a task has its own caller's nice value and limits, or a note that says why not",
  async () => {
    const cwd = project();
    defer(() => cli(["down"], { cwd }));
    const show = "echo $(nice) $(ulimit -t) $(ulimit -n)";
    const runAs = async (script) => {
      const args = [BINARY, "run", "--host", "shared", "--json", "--timeout", "30", "--", "sh", "-c", show];
      const { lines, note } = JSON.parse(
        (await start(["sh", "-c", `${script} "$@"`, "sh", ...args], { cwd }).done).stdout,
      );
      return [lines[0], note];
    };
    const nice = (by) => getPriority() + by;
    expect(await runAs("ulimit -S -t 900; ulimit -n 800; nice -n 2")).toEqual([`${nice(2)} 900 800`, undefined]);
    expect(await runAs("ulimit -n 700; nice -n 5")).toEqual([`${nice(5)} unlimited 700`, undefined]);
    expect(await runAs("ulimit -n 900;")).toEqual([
      `${nice(2)} unlimited 800`,
      expect.stringContaining(`nice ${nice(2)}, not ${nice(0)}; the limit nofile 800, not 900`),
    ]);
  },
);

onHosts(["shared", "nvim"], "a restart", (open) => {
  test("keeps its environment, and names the variables in which the caller's differs", async () => {
    const s = await open({}, ["overseer"], { GONE: "secret", PAGER: "less" });
    const { id } = await s.sh('echo "$GONE$NEW"; cat', { env: { GIVEN: "1" } });
    expect(await s.json("overseer_restart", { task: id })).not.toContainKey("note");
    const env = { GONE: undefined, NEW: "secret", GIVEN: "2", MY_SESSION_ID: "2", PATH: `/new:${process.env.PATH}` };
    const other = await s.another({ env });
    const { lines, note } = await other.json("overseer_restart", { task: id, force: true });
    expect([lines, note]).toEqual([["secret"], expect.stringContaining("differs in PATH, GONE, NEW. ")]);
  });
});
