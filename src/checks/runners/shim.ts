// Puts a script before a program on PATH, which is the one variable that every wrapper passes on.

import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { shellWord } from "../../output/shell.ts";
import type { Environment } from "../../tasks/environment.ts";

/** The name of the folder in `scratch` that holds the shims. */
export const SHIMS = "overseer-mcp-shims";

// Only later folders are searched, so that several shims of one program each run once.
const FIND_REAL = `
real= path_without_shim= rest=$PATH:
while [ -n "$rest" ]; do
  folder=\${rest%%:*} rest=\${rest#*:}
  if [ "$folder" = "$shims" ]; then real=; continue; fi
  path_without_shim=\${path_without_shim:+$path_without_shim:}$folder
  if [ -z "$real" ] && [ -f "$folder/$program" ] && [ -x "$folder/$program" ]; then real=$folder/$program; fi
done
if [ -z "$real" ]; then echo "$program: command not found" >&2; exit 127; fi
`;

/**
 * The environment in which `body`, a POSIX shell script, runs in place of `program`. The script has these variables:
 * `$real`, the program that would have run; `$scratch`; and `$path_without_shim`, the PATH for a runner whose tests may
 * start the program again.
 */
export function withShim(env: Environment, scratch: string, program: string, body: string): Environment {
  const shims = join(scratch, SHIMS);
  const settings = Object.entries({ scratch, shims, program }).map(([name, value]) => `${name}=${shellWord(value)}`);
  mkdirSync(shims, { recursive: true });
  writeFileSync(join(shims, program), `#!/bin/sh\n${settings.join("\n")}${FIND_REAL}${body}\n`, { mode: 0o700 });
  const others = (env.PATH ?? "").split(delimiter).filter((folder) => folder !== shims);
  return { ...env, PATH: [shims, ...others].join(delimiter) };
}
