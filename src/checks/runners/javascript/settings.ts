// Writes a hook's files into `scratch`. Its settings are a file too, since turbo drops the variables that it does not know.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isWithin, realPath } from "../../../checkout.ts";
import { withoutNumber } from "../report-files.ts";
import type { RunSetting, Selection } from "../runner.ts";
import { SHIMS } from "../shim.ts";
import { otherWorktreesIn } from "../worktrees.ts";

/** Runners take one pattern for all files, and join titles in different ways. */
function namePatternOf(only: Selection): string | undefined {
  if (!only.every(({ names }) => names?.length)) return undefined;
  const patternOf = (name: string): string =>
    withoutNumber(name)
      .replace(/^\[.*?\] /, "")
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replaceAll(" > ", " (?:> )?");
  return `(?:${only.flatMap(({ names = [] }) => names.map(patternOf)).join("|")})$`;
}

export function writeHook({ home, scratch, only }: RunSetting, sources: Record<string, string>): void {
  const otherWorktrees = otherWorktreesIn(home);
  const files = only?.map(({ file }) => realPath(join(home, file)));
  const settings = {
    only: files?.filter((file) => !otherWorktrees.some((top) => isWithin(top, file))),
    namePattern: only && namePatternOf(only),
    otherWorktrees,
    shims: SHIMS,
  };
  for (const [name, text] of Object.entries({ ...sources, "settings.json": JSON.stringify(settings) }))
    writeFileSync(join(scratch, name), text);
}
