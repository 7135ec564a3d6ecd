// Whose error it is, with a real watcher. ledger.test.ts has the rules in tables.

import { expect, test } from "bun:test";
import { agent, context, line, reason, SILENT } from "../support/agent.ts";
import { openRepository, sharedAndNeovim, TSC, TYPESCRIPT, wrong } from "../support/repository.ts";
import { npmBin, write } from "../support/system.ts";

const many = (count) => Array.from({ length: count }, (_, index) => wrong(`old${index}`)).join("");

test("old errors neither hide a new one nor hold the agent, through a rename, a syntax error and a stash", async () => {
  const s = await openRepository({ ...TYPESCRIPT, "a.ts": many(300) });
  await s.json("overseer_run", TSC);
  const { edit, shell, finish } = agent(s);
  expect(await edit("b.ts", "export {};")).toEqual(SILENT);
  const told = context(await edit("z.ts", wrong("z"))).split("\n");
  expect(told.slice(1)).toEqual([
    expect.stringContaining('"z.ts:1:14'),
    "Not shown: 300 errors from before your edits.",
  ]);
  expect((await s.check()).tasks[0]).toMatchObject({ diagnostics: { 0: { file: "z.ts" } }, more_diagnostics: 281 });
  expect(context(await edit("z.ts", "const = ;"))).toContain("z.ts:1");
  expect(await edit("z.ts", "export {};")).toEqual(SILENT);
  expect(await shell("git mv a.ts moved.ts")).toEqual(SILENT);
  for (const command of ["cp moved.ts .git/kept; : > moved.ts", "cp .git/kept moved.ts"]) {
    expect(await shell(command)).toEqual(SILENT);
  }
  expect(line(await finish())).toBe("overseer-mcp: still fails: tsc (300 errors, not from these edits).");
});

test("a new error that equals an old one is shown with it", async () => {
  const s = await openRepository({ ...TYPESCRIPT, "a.ts": `\n\n\n\n${wrong("old")}` });
  await s.json("overseer_run", TSC);
  const { edit, finish } = agent(s);
  await edit("a.ts", `${wrong("new1")}\n\n\n${wrong("old")}`);
  expect(reason(await finish()).match(/a\.ts:\d/g)).toEqual(["a.ts:1", "a.ts:5"]);
});

sharedAndNeovim("several agents", (open) => {
  test("only the one that broke it is held", async () => {
    const s = await open(TYPESCRIPT);
    await s.json("overseer_run", TSC);
    const [c, d] = [agent(s, "c"), agent(s, "d")];
    write(s.dir, { "README.md": "words", "a.ts": wrong("a") });
    const [, told] = await Promise.all([c.after("README.md"), d.after("a.ts")]);
    expect(context(told)).toContain("Your edits brought");
    expect(line(await c.finish())).toContain("not from these edits");
    expect(reason(await d.finish())).toContain("a.ts:1");
  });

  test("subagents are told apart, and their parent answers for them", async () => {
    const s = await open(TYPESCRIPT);
    await s.json("overseer_run", TSC);
    const [careful, careless] = ["x", "y"].map((agent_id) => agent(s, "parent", { agent_id }));
    await Promise.all([careful.call("PreToolUse", "edit b.ts"), careless.call("PreToolUse", "edit a.ts")]);
    write(s.dir, { "b.ts": "export {};", "a.ts": wrong("a") });
    expect(context(await careful.call("PostToolUse", "edit b.ts"))).toContain("not yours");
    expect(context(await careless.call("PostToolUse", "edit a.ts"))).toContain("Your edits brought");
    expect(line(await careful.finish())).toContain("still fails");
    expect(reason(await careless.finish())).toContain("a.ts:1");
    expect(reason(await agent(s, "parent").finish())).toContain("a.ts:1");
  });
});

test("under vitest, a test file that has failed keeps its place while another one runs", async () => {
  const file = (value) => `import { expect, test } from "vitest";\ntest("it", () => expect(${value}).toBe(1));\n`;
  const s = await openRepository({ "a.test.js": file(2), "b.test.js": file(1), ".gitignore": "node_modules" });
  await s.json("overseer_run", {
    cmd: [npmBin("vitest"), "--watch"],
    wait_for: "Watching for file",
    timeout_ms: 60_000,
  });
  const { edit, finish } = agent(s, "one", { flags: ["--wait", "60"] });
  expect(await edit("b.test.js", `${file(1)}// a comment\n`)).toEqual(SILENT);
  expect(line(await finish())).toContain("(1 error, not from these edits)");
  expect((await s.check()).tasks).toMatchObject([{ ok: false, diagnostics: [{ file: "a.test.js", line: 2 }] }]);
});
