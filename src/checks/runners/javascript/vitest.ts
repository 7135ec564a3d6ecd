import type { TestRunner } from "../runner.ts";
import { closesWithPass } from "./closing-lines.ts";
import hook from "./hooks/vitest.cjs" with { type: "text" };
import { readJournals } from "./journal.ts";
import { withHook } from "./preload.ts";

const OTHER_COMMANDS = ["bench", "init", "list"];
const CLOSING = {
  passed: /^Tests +(\d+) passed\b.*\(\d+\)$/,
  failed:
    /^(?:Test Files|Tests|Type Errors) +\d+ failed|^Errors +\d+ error|^ERROR: Coverage for |Startup Error|Unhandled Error/,
};

export const vitest: TestRunner = {
  name: "vitest",
  isStartedBy: ({ words: [program, command = ""] }) => program === "vitest" && !OTHER_COMMANDS.includes(command),
  isTestFile: (path) => /\.(?:test|spec)(?:-d)?\.[cm]?[jt]sx?$/.test(path),
  prepare: (setting, env) => withHook(setting, env, { "hook.cjs": hook }),
  read: (setting) => readJournals(setting, ["npx", "vitest", "run", "--update=true"]),
  showsPass: (lines, before) => closesWithPass(CLOSING, lines, before),
};
