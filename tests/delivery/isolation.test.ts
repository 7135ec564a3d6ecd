import { expect, test } from "bun:test";
import { join } from "node:path";
import { ROOT } from "../../scripts/toolbox.ts";
import { project, start } from "../support/system.ts";

test("the variables of whoever runs the tests do not reach the programs under test", async () => {
  const dir = project({
    "env.test.ts": `import { start } from ${JSON.stringify(join(ROOT, "tests/support/system.ts"))};
      console.log((await start(["env"]).done).stdout);`,
  });
  const env = { CI: "true", NVIM: "/their/editor", NO_COLOR: "1", MARKER_WATCH_MCP_CWD: "/", TEST_KEPT: "yes" };
  const { stdout } = await start([process.execPath, "test", join(dir, "env.test.ts")], { cwd: ROOT, env }).done;
  expect(Object.keys(env).filter((name) => new RegExp(`^${name}=`, "m").test(stdout))).toEqual(["TEST_KEPT"]);
});
