// unittest, and Django's runner, which is built on it.

import { basename } from "node:path";
import type { Step } from "../../../project/commands/steps.ts";
import type { TestRunner } from "../runner.ts";
import { withReporting } from "./environment.ts";
import { readEvents } from "./events.ts";

function isStartedBy({ words }: Step): boolean {
  const [program = "", ...args] = words;
  const [script = "", ...rest] = /^python[\d.]*$/.test(program) ? args.filter((arg) => !arg.startsWith("-")) : words;
  const name = basename(script);
  const isDjango = /^(?:manage\.py|django(?:-admin)?)$/.test(name) && rest.includes("test");
  return isDjango || /^(?:unittest|run_?tests\.py|tox|nox)$/.test(name);
}

export const unittest: TestRunner = {
  name: "unittest",
  isStartedBy,
  isKinOf: ({ words: [program = ""] }) => /^(?:python[\d.]*|doctest|nose2|behave)$|\.py$/.test(program),
  isTestFile: (path) => /(?:^|\/)test[^/]*\.py$/.test(path),
  prepare: (setting, env) => withReporting("OVERSEER_MCP_UNITTEST", setting, env),
  read: readEvents,
  showsPass(lines, before) {
    let passed = 0;
    for (const [index, line] of lines.entries()) {
      const ran = /^Ran (\d+) tests? in [\d.]+s$/.exec(line)?.[1];
      if (!ran) continue;
      const verdict = lines.slice(index + 1, index + 3).find(Boolean) ?? "";
      if (!/^OK(?: \(|$)/.test(verdict)) return false;
      const leftOut = [...verdict.matchAll(/=(\d+)/g)].reduce((sum, [, count]) => sum + Number(count), 0);
      passed += Number(ran) - leftOut;
    }
    return passed >= Math.max(1, before.tests);
  },
};
