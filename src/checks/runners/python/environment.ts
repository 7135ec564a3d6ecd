// Has every Python of a run load our scripts, which report on a test runner once it is imported.

import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { realPath } from "../../../checkout.ts";
import type { Environment } from "../../../tasks/environment.ts";
import { withoutNumber } from "../report-files.ts";
import type { RunSetting } from "../runner.ts";
import { withShim } from "../shim.ts";
import { otherWorktreesOf } from "../worktrees.ts";
import pytest from "./scripts/pytest.py" with { type: "text" };
import report from "./scripts/report.py" with { type: "text" };
import sitecustomize from "./scripts/sitecustomize.py" with { type: "text" };
import start from "./scripts/start.py" with { type: "text" };
import unittest from "./scripts/unittest.py" with { type: "text" };

const MODULES = {
  sitecustomize,
  overseer_mcp_start: start,
  overseer_mcp_report: report,
  overseer_mcp_pytest: pytest,
  overseer_mcp_unittest: unittest,
};

/** A script may overwrite PYTHONPATH. Where it then starts one of these by its name, our folder is put back. */
const LAUNCHERS = ["python", "python3", "pytest", "coverage", "django-admin", "uv", "poetry", "pdm", "pipenv"];
const RESTORE_PATH = `
case \${OVERSEER_MCP_PYTHON_HOME:+:$PYTHONPATH:} in
  "" | *":$scratch:"*) ;;
  *) export PYTHONPATH="$scratch\${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
PATH=$path_without_shim exec "$real" "$@"`;

const isOnPath = (program: string, { PATH = "" }: Environment): boolean =>
  PATH.split(delimiter).some((folder) => existsSync(join(folder, program)));

/** `variable` tells the scripts which runner to report on, and where. */
export function withReporting(variable: string, setting: RunSetting, env: Environment): Environment {
  const { scratch, home, isRerun } = setting;
  for (const [name, source] of Object.entries(MODULES)) writeFileSync(join(scratch, `${name}.py`), source);
  const only = setting.only?.map(({ file, names }) => ({ file, names: names?.map(withoutNumber) }));
  writeFileSync(join(scratch, "settings.json"), JSON.stringify({ only, isRerun }));
  writeFileSync(join(scratch, "worktrees"), otherWorktreesOf(home).join("\0"));
  const reporting: Environment = {
    ...env,
    // Any other Python is only kept from stale bytecode, and watched for the code of another worktree.
    ...(setting.steps.length > 0 ? { [variable]: scratch } : {}),
    OVERSEER_MCP_PYTHON_HOME: realPath(home),
    PYTHONPATH: [scratch, env.PYTHONPATH].filter(Boolean).join(delimiter),
    // tox passes on only the variables that it is told to.
    TOX_OVERRIDE: [env.TOX_OVERRIDE, "testenv.pass_env+=PYTHONPATH,OVERSEER_MCP_*"].filter(Boolean).join(";"),
  };
  // A shim for a program that is not installed would mislead `command -v`.
  const installed = LAUNCHERS.filter((program) => isOnPath(program, env));
  return installed.reduce((shimmed, program) => withShim(shimmed, scratch, program, RESTORE_PATH), reporting);
}
