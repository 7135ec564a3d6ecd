// Gets a hook into a runner that runs on Node.

import { join } from "node:path";
import { shellWord } from "../../../output/shell.ts";
import type { Environment } from "../../../tasks/environment.ts";
import type { RunSetting } from "../runner.ts";
import { withShim } from "../shim.ts";
import preload from "./hooks/preload.cjs" with { type: "text" };
import run from "./hooks/run.cjs" with { type: "text" };
import { writeHook } from "./settings.ts";

/** hooks/run.cjs knows it by this name. */
const PRELOAD = "overseer-mcp-preload.cjs";

/** `sources` are the hook's files by their names. Every Node process calls `attach` of the one named hook.cjs. */
export function withHook(setting: RunSetting, env: Environment, sources: Record<string, string>): Environment {
  writeHook(setting, { ...sources, [PRELOAD]: preload, "run.cjs": run });
  const option = `--require "${join(setting.scratch, PRELOAD).replace(/["\\]/g, "\\$&")}"`;
  // A script may set NODE_OPTIONS itself, and turbo may drop it. The shim puts the option back.
  const shim = `option=${shellWord(option)}
case $NODE_OPTIONS in *"$option"*) ;; *) export NODE_OPTIONS="\${NODE_OPTIONS:+$NODE_OPTIONS }$option" ;; esac
exec "$real" "$@"`;
  const NODE_OPTIONS = env.NODE_OPTIONS ? `${env.NODE_OPTIONS} ${option}` : option;
  return withShim({ ...env, NODE_OPTIONS }, setting.scratch, "node", shim);
}
