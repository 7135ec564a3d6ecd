import type { TestRunner } from "../runner.ts";
import { closesWithPass } from "./closing-lines.ts";
import reporter from "./hooks/node-reporter.cjs" with { type: "text" };
import hook from "./hooks/node-test.cjs" with { type: "text" };
import { readJournals } from "./journal.ts";
import { withHook } from "./preload.ts";

const CLOSING = {
  passed: /^[#ℹ] pass (\d+)$/,
  failed: /^[#ℹ] (?:(?:fail|cancelled) [1-9]|Error: .* coverage does not meet)|^not ok (?!.*# TODO)|^✖ failing tests:/,
};

export const nodeTest: TestRunner = {
  name: "node --test",
  isStartedBy: ({ words: [program, ...args] }) => (program === "node" || program === "tsx") && args.includes("--test"),
  isTestFile: (path) => /(?:(?:^|\/)test(?:\/.*|-[^/]+)?|[._-]test|\.spec)\.[cm]?[jt]s$/.test(path),
  prepare: (setting, env) => withHook(setting, env, { "hook.cjs": hook, "reporter.cjs": reporter }),
  read: (setting) => readJournals(setting),
  showsPass: (lines, before) => closesWithPass(CLOSING, lines, before),
};
