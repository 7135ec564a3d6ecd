import type { TestRunner } from "../runner.ts";
import { closesWithPass } from "./closing-lines.ts";
import hook from "./hooks/jest.cjs" with { type: "text" };
import { readJournals } from "./journal.ts";
import { withHook } from "./preload.ts";

const CLOSING = {
  passed: /^Tests: +(?:\d+ \w+, )*?(\d+) passed, \d+ total$/,
  failed: /^(?:Test Suites|Tests|Snapshots): +\d+ failed|^Jest: .*threshold.* not met|^● .*(?:Error|failed to run)/,
};

export const jest: TestRunner = {
  name: "jest",
  isStartedBy: ({ words: [program, command] }) =>
    program === "jest" || (program === "react-scripts" && command === "test"),
  isTestFile: (path) => /(?:(?:^|\/)__tests__\/.*|(?:^|[./])(?:test|spec))\.[cm]?[jt]sx?$/.test(path),
  prepare: (setting, env) => withHook(setting, env, { "hook.cjs": hook }),
  read: (setting) => readJournals(setting, ["npx", "jest", "--updateSnapshot"]),
  showsPass: (lines, before) => closesWithPass(CLOSING, lines, before),
};
