// What each version of a stored format looks like. These samples never change.

import { expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { agent, line, reason } from "../support/agent.ts";
import { LINT, listed, runs } from "../support/checks.ts";
import { openRepository } from "../support/repository.ts";
import { write } from "../support/system.ts";

const CHECKS = {
  version: 1,
  checks: [{ name: "lint", cmd: ["sh", "lint.sh"], dir: ".", paths: ["src"], when: "finish", later: "kept" }],
  offered: true,
  changes: [{ name: "lint", what: "added", at: 1_700_000_000_000 }],
};
const CHECKS_2 = { ...CHECKS, version: 2, checks: [{ ...CHECKS.checks[0], allow: ["network", "write:.git"] }] };
const RESULTS = {
  version: 1,
  histories: [
    {
      command: "979a2657f93597c3",
      passes: [["fce6f062931151f5e6d35706183167eb", 1700000000000]],
      latest: {
        content: "5789a36dc6751e0f5647848aeb6a850b",
        at: 1700000060000,
        errors: [["src/a.c", "81b560c0d7c36efd"]],
      },
      durations: [40, 40],
      wrote: [],
      touches: [],
    },
  ],
  outputs: [],
  named: [],
};

const name = (text) => createHash("sha256").update(text).digest("hex").slice(0, 16);

async function openStored(files, checks = CHECKS) {
  const s = await openRepository({ ...LINT, ...files });
  const { ino, birthtimeMs } = statSync(join(s.dir, ".git"));
  const folder = join(
    process.env.XDG_STATE_HOME,
    "overseer-mcp",
    name(`${s.dir}/.git\0${ino}\0${Math.floor(birthtimeMs)}`),
  );
  write(folder, { "checks.json": JSON.stringify(checks), [`results-${name(s.dir)}.json`]: JSON.stringify(RESULTS) });
  return { ...s, folder };
}

test("stored checks are on, their time is known, and nothing of them is lost by a change", async () => {
  const s = await openStored({});
  expect(await listed(s)).toEqual([
    {
      name: "lint",
      cmd: ["sh", "lint.sh"],
      dir: ".",
      on: true,
      ok: null,
      duration_ms: 40,
      when: "finish",
      paths: ["src"],
      allow: [],
      confined: expect.any(String),
    },
  ]);
  // It says nothing of the dependencies and the environment.
  expect((await s.check()).tasks).toEqual([expect.not.objectContaining({ reused: true })]);
  // It is confined, so it cannot count its runs in .git. The builds that wrote version 1 refuse any other.
  expect([(await s.check()).ok, runs(s)]).toEqual([true, 0]);
  expect(JSON.parse(readFileSync(join(s.folder, "checks.json"), "utf8"))).toMatchObject({ ...CHECKS, version: 2 });
  await s.shell("checks", "add", "other", "--", "true");
  expect(JSON.parse(readFileSync(join(s.folder, "checks.json"), "utf8")).checks[0]).toEqual(CHECKS.checks[0]);
});

test("what a stored check is allowed holds", async () => {
  const s = await openStored({}, CHECKS_2);
  expect([(await s.check()).ok, runs(s), (await listed(s))[0].allow]).toEqual([true, 1, ["network", "write:.git"]]);
});

test("a stored error is old", async () => {
  const s = await openStored({ "src/a.c": "BAD\n" });
  const { edit, finish } = agent(s, "one", { flags: ["--wait", "60"] });
  await edit("src/b.c", "fine");
  expect(line(await finish())).toContain("1 error, not from these edits");
});

test("a stored pass shows that an error is new", async () => {
  const s = await openStored({});
  const { edit, finish } = agent(s, "one", { flags: ["--wait", "60"] });
  await edit("src/a.c", "BAD");
  expect(reason(await finish())).toContain("Errors from your edits");
});
