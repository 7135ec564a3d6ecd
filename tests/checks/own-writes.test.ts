// What a run writes in the checkout, as against what others write while it runs.

import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CheckSet } from "../../src/checks/check-set.ts";
import { stampOf, stat } from "../../src/edits/files.ts";
import { findChanges } from "../../src/edits/working-tree.ts";
import { agent, reason } from "../support/agent.ts";
import { add, LINT, listed, runs } from "../support/checks.ts";
import { commit, openRepository } from "../support/repository.ts";
import { gate, git, project, until, write } from "../support/system.ts";

const SLOW = ["--when", "finish", "--", "sh", "-c"];
const WAITS = { flags: ["--wait", "60"] };

test("a run is void if the content changes under it, even back again", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "meddle" });
  await add(s, "lint", "--allow", "write:src", "--", "sh", "-c", "[ ! -e meddle ] || sh meddle; sh lint.sh");
  write(s.dir, { "src/a.c": "BAD", meddle: "echo fine > src/a.c; sh lint.sh; printf BAD > src/a.c; kill -0 $$" });
  expect((await s.check()).tasks).toMatchObject([
    { ok: null, note: expect.stringMatching(/changed during two runs.*src\/a\.c/) },
  ]);
  write(s.dir, { meddle: "echo fine > src/a.c; rm meddle" });
  expect((await s.check()).ok).toBe(true);
});

test("what a run holds for a while in a file that it may write neither stops it nor passes for the content", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "meddle\ngo" });
  await add(s, "lint", "--allow", "write:src", "--", "sh", "-c", "[ ! -e meddle ] || sh meddle; sh lint.sh");
  const held = () => readFileSync(join(s.dir, "src/a.c"), "utf8");
  write(s.dir, { "src/a.c": "BAD", meddle: `echo fine > src/a.c; ${gate("go")}; printf BAD > src/a.c; rm meddle` });
  const asked = s.check();
  await until(() => held() === "fine\n");
  expect(await s.check("--timeout", "0.2")).toMatchObject({
    ok: null,
    tasks: [{ note: expect.stringContaining("still running") }],
  });
  write(s.dir, { go: "" });
  expect([(await asked).ok, held()]).toEqual([false, "BAD"]);
});

test("a check may delete committed files and make them anew, though they are looked at in between", async () => {
  const s = await openRepository({ ...LINT, "made/b.c": "made\n", ".gitignore": "go" });
  const command = `rm -r made; ${gate("go")}; rm go; mkdir made; echo made > made/b.c; sh lint.sh`;
  const withLook = async (call) => {
    await until(() => !existsSync(join(s.dir, "made")));
    await s.check("--timeout", "0.1");
    write(s.dir, { go: "" });
    return call;
  };
  await add(s, "other", "--path", "README.md", "--", "true");
  expect(await withLook(add(s, "lint", "--", "sh", "-c", command))).toMatchObject({ code: 0 });
  write(s.dir, { "src/a.c": "BAD" });
  expect([(await withLook(s.check())).ok, runs(s)]).toEqual([false, 2]);
  expect(readFileSync(join(s.dir, "made/b.c"), "utf8")).toBe("made\n");
});

test.if(process.platform === "linux")(
  "a file that the user saves as it was during the first run stays shielded",
  async () => {
    const s = await openRepository({ ...LINT, ".gitignore": "go\nfix" });
    const added = add(s, "lint", "--", "sh", "-c", `sh lint.sh; ${gate("go")}; [ ! -e fix ] || echo > src/a.c`);
    await until(() => runs(s) === 1);
    write(s.dir, { "src/a.c": LINT["src/a.c"], go: "" });
    await added;
    write(s.dir, { "src/a.c": "work", fix: "" });
    expect([(await s.check()).ok, readFileSync(join(s.dir, "src/a.c"), "utf8")]).toEqual([null, "work"]);
  },
);

const TEMPORARY = [
  ["the user's checks", false],
  ...(process.platform === "linux" ? [["an agent's command", true]] : []),
];
test.each(TEMPORARY)("files that a run makes for a while are no edits, though seen during %s", async (_, isInCall) => {
  const s = await openRepository({ ...LINT, ".gitignore": "go*" });
  const command = `sh lint.sh; for n in 1 2; do echo $$ > temp$n; ${gate("go$n")}; rm temp$n; done`;
  write(s.dir, { go1: "", go2: "" });
  await add(s, "lint", "--", "sh", "-c", command);
  await Bun.$`rm go1 go2`.cwd(s.dir);
  write(s.dir, { "src/a.c": "other" });
  const asked = s.check();
  for (const n of [1, 2]) {
    await until(() => existsSync(join(s.dir, `temp${n}`)));
    if (isInCall && n === 1) await agent(s, "one").call("PreToolUse", "./work.sh");
    await s.check("--timeout", "0.1");
    write(s.dir, { [`go${n}`]: "" });
  }
  expect([await asked, runs(s)]).toEqual([{ ok: true, tasks: [expect.objectContaining({ ok: true })] }, 2]);
});

test.if(process.platform === "linux")("the temporary files of one check cost another beside it nothing", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "go*" });
  write(s.dir, { go1: "", go2: "" });
  await add(s, "test", "--when", "edit", "--", "sh", "-c", `${gate("go1")}; echo > temp$$; ${gate("go2")}; rm temp$$`);
  const awaitsTemp = "[ -e go2 ] || until ls temp* >/dev/null 2>&1; do sleep 0.03; done";
  await add(s, "lint", "--when", "edit", "--", "sh", "-c", `sh lint.sh; ${awaitsTemp}`);
  await Bun.$`rm go1 go2`.cwd(s.dir);
  write(s.dir, { "src/a.c": "other" });
  const asked = s.check();
  await until(() => runs(s) === 2);
  write(s.dir, { go1: "" });
  await until(async () => (await listed(s)).find(({ name }) => name === "lint").ok);
  write(s.dir, { go2: "" });
  expect([await asked, runs(s)]).toMatchObject([{ ok: true, tasks: [{ ok: true }, { ok: true }] }, 2]);
});

test("a first run that is cut short leaves what is known of the files that the check writes anew", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "go" });
  const command = ["--", "sh", "-c", `sh lint.sh; ${gate("go")}; touch src/a.c`];
  write(s.dir, { go: "" });
  await add(s, "test", ...command);
  await Bun.$`rm ${s.dir}/go`;
  const again = add(s, "test", ...command);
  await until(() => runs(s) === 2);
  const { id } = await until(async () => (await s.json("overseer_list_tasks", { status: "RUNNING" }))[0]);
  await s.shell("stop", String(id));
  await again;
  write(s.dir, { go: "", "src/a.c": "other" });
  expect((await s.check()).ok).toBe(true);
});

test("a file that turns out to be an output leaves the content, though a later look has come in first", async () => {
  const home = project({ "a.c": "" });
  commit(home);
  write(home, { program: "" });
  const checks = new CheckSet({ home, ledger: { edits: [] } });
  const check = { name: "test", cmd: ["make"], dir: "." };
  checks.on = [check];
  const { state: afterRun } = await findChanges(home, undefined, [], 0);
  await checks.update({ ...afterRun, lookedAt: afterRun.lookedAt + 1 });
  const withProgram = checks.contentOf(check);
  checks.store.results.outputs = [["program", stampOf(stat(join(home, "program")))]];
  await checks.update(afterRun);
  expect(checks.contentOf(check)).not.toBe(withProgram);
  expect(checks.contentOf(check)).toBe((await checks.fingerprintAt(afterRun, check, {})).content);
});

test("what a check writes is no edit, until somebody else changes it", async () => {
  const s = await openRepository({ ...LINT, "built.o": "" });
  git(s.dir, "rm", "--cached", "built.o");
  git(s.dir, "commit", "-m", "untrack");
  await add(s, "test", "--", "sh", "-c", "sh lint.sh; echo $$ > program; echo $$ > built.o; touch src/a.c");
  const first = runs(s);
  expect([(await s.check()).tasks[0].reused, runs(s)]).toEqual([true, first]);
  write(s.dir, { "src/a.c": "other" });
  expect([(await s.check()).ok, runs(s)]).toEqual([true, first + 1]);
  write(s.dir, { program: "by hand" });
  expect([(await s.check()).tasks[0].reused, runs(s)]).toEqual([undefined, first + 2]);
});

test("a file that an agent makes and changes under two runs is no output", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "go*", go2: "", go3: "" });
  await add(
    s,
    "test",
    ...SLOW,
    "sh lint.sh; code=$?; n=$(wc -l < .git/runs-lint); [ $n = 1 ] || until [ -e go$((n)) ] || [ $n -gt 3 ]; do sleep 0.02; done; exit $code",
  );
  await Bun.$`rm go2 go3`.cwd(s.dir);
  const { shell, finish } = agent(s, "maker", WAITS);
  write(s.dir, { "src/a.c": "other" });
  const asked = s.check();
  for (const [run, command] of [
    [2, "echo fine > src/n''ew.c"],
    [3, "echo BAD >> src/n''ew.c"],
  ]) {
    await until(() => runs(s) === run);
    await shell(command);
    write(s.dir, { [`go${run}`]: "" });
  }
  expect((await asked).ok).toBe(null);
  expect(reason(await finish())).toContain("src/new.c:2");
});
