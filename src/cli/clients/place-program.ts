// Gives this program a lasting path.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { UserError } from "../../errors.ts";
import { shellLine } from "../../output/shell.ts";
import { isOnPath, onPath, ownFile } from "./own-command.ts";
import { dataFolder, programPath, replaceFile } from "./places.ts";

const EXECUTABLE = 0o755;

/** One that the user or a package manager has put on PATH stays there. Any other is copied. */
export function placeProgram(): string {
  const { file, standalone } = ownFile();
  if (file.endsWith(".ts"))
    throw new UserError("The source cannot be installed. Run `npm run build`, and then `dist/overseer-mcp install`.");
  const isInClone = existsSync(join(dirname(file), "../src/main.ts"));
  const lasting = !isInClone && isOnPath(file) ? onPath() : undefined;
  if (lasting) return lasting;
  if (standalone) replaceFile(programPath(), readFileSync(file), EXECUTABLE);
  else {
    const script = join(dataFolder(), "overseer-mcp.mjs");
    const words = [process.execPath, ...(process.versions.deno ? ["run", "-A", "--no-lock"] : []), script];
    replaceFile(script, readFileSync(file));
    replaceFile(programPath(), `#!/bin/sh\nexec ${shellLine(words)} "$@"\n`, EXECUTABLE);
  }
  return programPath();
}
