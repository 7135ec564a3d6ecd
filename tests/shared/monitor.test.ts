import { expect, test } from "bun:test";
import { BINARY } from "../../scripts/toolbox.ts";
import { connect } from "../support/client.ts";
import { openShared } from "../support/hosts.ts";
import { cli, gate, start, until, write } from "../support/system.ts";

const MONITOR = ["sh", "-c", '"$0" monitor --host shared; :', BINARY];

/** Lets a task crash, and waits for the monitor's line. */
async function crash(s, dir, name, output) {
  const { id } = await s.sh(`echo up; ${gate(name)}; exit 3`, { name });
  write(dir, { [name]: "" });
  await until(() => output.stdout.includes(`(${name}) exited with code 3`));
  return id;
}

test("a crash is told once to a client, just after down too, and another client's monitor costs it nothing", async () => {
  const s = await openShared();
  const { output } = start(MONITOR, { cwd: s.dir });
  await crash(s, s.dir, "first", output);
  expect(await s.sh("true")).not.toContainKey("alert");

  await cli(["down"], { cwd: s.dir });
  await until(async () => !(await s.raw("overseer_list_tasks")).isError);
  await crash(s, s.dir, "second", output);

  const command = ["sh", "-c", '"$0" "$@"; :', BINARY];
  const other = await connect(["overseer", "--host", "shared"], { cwd: s.dir, command });
  const id = await crash(other, s.dir, "third", output);
  expect((await other.sh("true")).alert).toBe(`task ${id} (third) exited with code 3`);
  expect(output.stdout.match(/\(\w+\)/g)).toEqual(["(first)", "(second)", "(third)"]);
});
