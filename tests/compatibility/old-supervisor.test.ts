import { expect, test } from "bun:test";
import { agent, context, reason } from "../support/agent.ts";
import { addLint, LINT } from "../support/checks.ts";
import { commit, TSC, TYPESCRIPT, wrong } from "../support/repository.ts";
import { cli, defer, project, start } from "../support/system.ts";
import { programOf, withRelease } from "./released.ts";

const OLD = await programOf("c0b06f6");

withRelease("a running supervisor of c0b06f6", () => {
  test("serves the checker's tasks and checks as it is", async () => {
    const dir = project({ ...TYPESCRIPT, ...LINT });
    commit(dir);
    const s = { dir, shell: (...args) => cli(args, { cwd: dir }) };
    const old = (...args) => start([OLD, ...args], { cwd: dir }).done;
    defer(() => s.shell("down"));
    await old("run", "--host", "shared", "--name", "tsc", "--wait-for", "Watching", "--", ...TSC.cmd);
    await addLint(s);
    const { shell, finish } = agent(s, "one", { flags: ["--wait", "60"] });
    expect(context(await shell(`echo '${wrong("a")}' > a.ts`))).toContain('Task 1 "tsc": "a.ts:1');
    await shell("git checkout a.ts; echo BAD > src/a.c");
    expect(reason(await finish())).toContain('Check "lint": "src/a.c:1');
    expect(JSON.parse((await old("list", "--json")).stdout)).toMatchObject([
      { name: "check lint" },
      { id: 1, status: "RUNNING" },
    ]);
  });
});
