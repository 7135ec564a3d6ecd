import { toolName } from "../../../project/commands/tools.ts";
import type { TestRunner } from "../runner.ts";
import { withReporting } from "./environment.ts";
import { readEvents } from "./events.ts";

const CLOSING = /^(?:=+ )?((?:\d+ [a-z ]+(?:, )?)+|no tests ran) in [\d.]+s/;

export const pytest: TestRunner = {
  name: "pytest",
  isStartedBy: (step) => /^(?:pytest|tox|nox)$/.test(toolName(step)),
  isTestFile: (path) => /(?:^|\/)(?:test_[^/]*|[^/]*_test|tests)\.py$/.test(path),
  prepare: (setting, env) => withReporting("OVERSEER_MCP_PYTEST", setting, env),
  read: readEvents,
  showsPass(lines, before) {
    const counts = lines.flatMap((line) => CLOSING.exec(line)?.[1]?.split(", ") ?? []);
    const passed = counts.reduce((sum, count) => sum + Number(/^(\d+) x?passed$/.exec(count)?.[1] ?? 0), 0);
    const hasFailed = counts.some((count) => / (?:failed|errors?)$/.test(count));
    const hasStopped = lines.some((line) => /^!{3,} .* !{3,}$|^(?:FAIL|ERROR:) .*[Cc]overage/.test(line));
    return !hasFailed && !hasStopped && passed >= Math.max(1, before.tests);
  },
};
