import type { TestRunner } from "../runner.ts";
import { closesWithPass } from "./closing-lines.ts";
import hook from "./hooks/mocha.cjs" with { type: "text" };
import { readJournals } from "./journal.ts";
import { withHook } from "./preload.ts";

const CLOSING = {
  passed: /^(\d+) passing \(\w+\)$/,
  failed: /^\d+ failing$|^Exception during run:|^ERROR: Coverage for /,
};

export const mocha: TestRunner = {
  name: "mocha",
  isStartedBy: ({ words: [program] }) => program === "mocha" || program === "_mocha",
  isTestFile: (path) => /(?:(?:^|\/)test\/.*|\.(?:test|spec))\.[cm]?[jt]sx?$/.test(path),
  prepare: (setting, env) => withHook(setting, env, { "hook.cjs": hook }),
  read: (setting) => readJournals(setting),
  showsPass: (lines, before) => closesWithPass(CLOSING, lines, before),
};
