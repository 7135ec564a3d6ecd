import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { answerCheck } from "../../src/checker/answer-check.ts";
import { Checker } from "../../src/checker/checker.ts";
import { turnOn } from "../../src/checks/config.ts";
import { folderOf } from "../../src/checks/state-folder.ts";
import { oneHost } from "../../src/daemon/hosts.ts";
import { LocalHost } from "../../src/hosts/local/host.ts";
import { commit } from "../support/repository.ts";
import { defer, project, until, write } from "../support/system.ts";

const FILES = ["a", "b", "new"];
const IDENTITY = "git -c user.name=test -c user.email=test@example.invalid";
// While the check runs, `before` and `after` stand in for somebody who edits around the moment at which it reads.
const CHECK = `step() { [ ! -e .git/$1 ] || { sh .git/$1; rm .git/$1; }; }; step before; ! grep -qs BAD a b new; code=$?; step after; exit $code`;

const file = fc.constantFrom(...FILES);
const text = fc.constantFrom("fine", "fine", "other", "BAD");
const edit = fc.tuple(file, text).map(([name, content]) => `echo ${content} > ${name}`);
const step = fc.oneof(
  { weight: 4, arbitrary: edit.map((shell) => ({ shell })) },
  fc
    .constantFrom(
      "rm -f new",
      "git checkout -q .",
      `git add .; ${IDENTITY} commit -qm x`,
      `${IDENTITY} stash -qu`,
      "git stash pop -q",
    )
    .map((shell) => ({ shell })),
  fc.record({ before: edit }),
  fc.record({ after: edit }),
  // The check reads other content, and all is put back before it ends.
  fc.constant({
    before: "cat a > .git/a; cat b > .git/b; echo fine | tee a > b",
    after: "cat .git/a > a; cat .git/b > b",
  }),
  fc.record({ loss: fc.constantFrom("kill", "kill during a run", "reboot", "results") }),
);

test("whatever the order of edits, runs, kills and reboots, a verdict is that of the files as they are", async () => {
  const dir = project({ a: "fine\n", b: "fine\n" });
  commit(dir);
  await turnOn(dir, { name: "test", cmd: ["sh", "-c", CHECK], dir: ".", allow: ["write:.", "write:.git"] });
  const host = new LocalHost();
  const stored = join(dir, ".git/stored");
  let checker = new Checker(dir, oneHost(host), stored);
  defer(() => host.close().then(() => checker.close()));
  const request = { cwd: dir, changed: [], timeoutMs: 60_000, own: [], env: { PATH: process.env.PATH } };
  const ask = () => answerCheck(checker, request, new AbortController().signal);
  const verdicts = [];

  for (const { shell, before, after, loss } of fc.sample(step, { seed: 19, numRuns: 50 })) {
    if (shell) Bun.spawnSync(["sh", "-c", shell], { cwd: dir });
    if (before) write(dir, { ".git/before": before });
    if (after) write(dir, { ".git/after": after });
    if (loss === "kill during a run") {
      write(dir, { ".git/before": "rm .git/before; touch .git/begun; sleep 60" });
      answerCheck(checker, { ...request, rerun: true }, AbortSignal.timeout(60_000)).catch(() => {});
      await until(() => existsSync(join(dir, ".git/begun")));
      rmSync(join(dir, ".git/begun"));
    }
    if (loss) {
      checker.close();
      if (loss === "reboot") rmSync(stored, { force: true });
      for (const name of loss === "results" ? readdirSync(folderOf(dir)) : [])
        if (name.startsWith("results")) rmSync(join(folderOf(dir), name));
      checker = new Checker(dir, oneHost(host), stored);
    }
    const { ok, rows } = await ask();
    const truth = !FILES.some(
      (name) => existsSync(join(dir, name)) && readFileSync(join(dir, name), "utf8").includes("BAD"),
    );
    expect({ shell, before, after, loss, ok }).toEqual({ shell, before, after, loss, ok: truth });
    verdicts.push(rows[0].reused ? "reused" : ok);
  }
  expect(new Set(verdicts)).toEqual(new Set([true, false, "reused"]));
});
