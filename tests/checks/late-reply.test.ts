import { expect, setSystemTime, test } from "bun:test";
import { join } from "node:path";
import { Checker } from "../../src/checker/checker.ts";
import { writeNote } from "../../src/checker/event-log.ts";
import { turnOn } from "../../src/checks/config.ts";
import { oneHost } from "../../src/daemon/hosts.ts";
import { changedAt } from "../../src/edits/files.ts";
import { answerHook } from "../../src/hook/answer.ts";
import { LocalHost } from "../../src/hosts/local/host.ts";
import { LINT } from "../support/checks.ts";
import { commit } from "../support/repository.ts";
import { defer, project, write } from "../support/system.ts";

test("an error that is found after the hook has given up is told to the next one", async () => {
  const dir = project(LINT);
  commit(dir);
  await turnOn(dir, { name: "lint", cmd: ["sh", "lint.sh"], dir: ".", when: "finish" });
  const host = new LocalHost();
  const checker = new Checker(dir, oneHost(host), join(dir, ".git/stored"));
  defer(() => host.close().then(() => checker.close()));
  const who = {
    agent: "one",
    session: "one",
    cwd: dir,
    isCall: false,
    isRepeat: false,
    env: { PATH: process.env.PATH },
  };
  const path = join(dir, "src/a.c");
  write(dir, { "src/a.c": "BAD\n" });
  writeNote({ ...who, kind: "after", at: Date.now(), files: [[path, changedAt(path, dir)]] });
  const finish = () =>
    answerHook(checker, { ...who, kind: "finish", at: Date.now(), deadline: Date.now() + 60_000 }, AbortSignal.any([]));

  // The last look of the finish takes two minutes.
  const { refresh } = checker;
  checker.refresh = async (...args) => {
    const isDone = await refresh.apply(checker, args);
    if (checker.standingErrors().length > 0) setSystemTime(Date.now() + 120_000);
    return isDone;
  };
  const late = await finish().finally(() => setSystemTime());
  checker.refresh = refresh;
  expect(late).toEqual({ line: "overseer-mcp: not checked: the checker did not answer in time." });
  expect((await finish()).reason).toContain("src/a.c:1:1: error: BAD");
});
