import { expect, test } from "bun:test";
import { join } from "node:path";
import { ROOT } from "../../scripts/toolbox.ts";
import { start } from "../support/system.ts";

test("a deadline that has just passed prints no warning", async () => {
  const code = `import { Bell, Scope } from ${JSON.stringify(join(ROOT, "src/scope.ts"))};
    const scope = new Scope();
    await new Bell().next(scope.signal, -0.003);
    scope.after(-1, () => console.log("due"));`;
  expect(await start([process.execPath, "-e", code]).done).toEqual({ code: 0, stdout: "due\n", stderr: "" });
});
