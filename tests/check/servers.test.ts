// Each check and each hook is a new process, which has only the task's output and the host to go by.

import { expect, test } from "bun:test";
import { agent, context, SILENT } from "../support/agent.ts";
import { edit } from "../support/edits.ts";
import { onHosts, openShared } from "../support/hosts.ts";
import { cli, fixture, freePort, npmBin } from "../support/system.ts";

const SERVER = `import ${JSON.stringify(fixture("careful.mjs"))};`;
const CHATTER = "setInterval(() => console.log(Date.now()), 100);";

async function check(s, ...args) {
  return JSON.parse((await cli(["check", "--json", ...args], { cwd: s.dir, env: { NVIM: s.editor?.address } })).stdout);
}

for (const cmd of [
  ["node", "--watch", "app.mjs", "0"],
  ["watchexec", "-r", "-e", "mjs", "--", "node", "app.mjs", "0"],
]) {
  test.skipIf(!Bun.which(cmd[0]))(
    `under ${cmd[0]}, a server that recovers without a word no longer fails`,
    async () => {
      const s = await openShared({ "app.mjs": "missing();" });
      await s.json("overseer_run", { cmd, env: { SILENT: "1" }, wait_for: "Failed running|Command exited" });
      expect((await check(s)).ok).toBe(false);
      expect((await check(s, ...(await edit(s, { "app.mjs": SERVER + CHATTER })))).ok).toBe(true);
      expect((await check(s)).ok).toBe(true);
      expect(await check(s, ...(await edit(s, { "notes.md": "" })))).toMatchObject({ ok: null, tasks: [] });
    },
  );
}

test("a server that says that it is up, and whose log never pauses, is not still building", async () => {
  const s = await openShared({ "app.mjs": `console.log("listening on the queue"); ${CHATTER}` });
  await s.json("overseer_run", { cmd: ["sh", "-c", `echo "Restarting 'app.mjs'"; node app.mjs`], wait_for: "queue" });
  expect(await check(s, ...(await edit(s, { "notes.md": "" })))).toMatchObject({ ok: null, tasks: [] });
  expect((await check(s)).ok).toBe(true);
});

async function viteErrorComesAndGoes(open) {
  const s = await open({ "index.html": "", "a.ts": "export {};" });
  const cmd = [npmBin("vite"), "--port", String(await freePort())];
  await s.json("overseer_run", { cmd, wait_for: "Local:", timeout_ms: 30_000 });
  for (const round of ["first", "second"]) {
    const { edit, finish } = agent(s, round);
    expect(context(await edit("a.ts", "export const a = ;"))).toContain("a.ts:1");
    expect((await finish()).stdout).toContain('"block"');
    expect(await edit("a.ts", "export {};")).toEqual(SILENT);
    expect((await check(s)).ok).not.toBe(false);
  }
}

const VITE = "Vite's error sends the agent back at once, and is gone for every client once it is fixed";
test(VITE, () => viteErrorComesAndGoes(openShared));
onHosts(["nvim"], "a dev server", (open) => test(VITE, () => viteErrorComesAndGoes(open)));
