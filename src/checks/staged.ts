// Checks run on the working tree. In a hook of `git commit` that speaks for the commit only where the two are the same.

import { basename } from "node:path";
import type { Finding } from "../blame/result.ts";
import { type Git, gitAt } from "../edits/git.ts";
import { matcherOf } from "../edits/pathspec.ts";
import { readStatus } from "../edits/status.ts";
import { isSourceFile } from "../project/commands/coverage.ts";
import type { CheckSet } from "./check-set.ts";
import { TOOL_OUTPUT } from "./confine/places.ts";
import { PROSE } from "./likely/sources.ts";

/** Past this many, files are taken to matter without a search for their names. */
const MAX_SEARCHED = 50;
/** Tools find these by themselves, so no code has to name them. */
const SETTINGS =
  /(?:^|\/)\.[^/]*rc(?:\.\w+)?$|\.(?:jsonc?|toml|ya?ml|ini|cfg|xml|mod|sum|snap)$|(?:^|\/)(?:Make|just)file$/;

async function isNamedInCode(git: Git, path: string): Promise<boolean> {
  const naming = await git("grep", "--cached", "-lzIF", "-e", basename(path));
  return naming.some((file) => !PROSE.test(file) && !/(?:^|\/)\.\w*(?:ignore|attributes)$/.test(file));
}

/** The files that a check may have read, and that the commit will not have as they are. `index` is the commit's. */
export async function unstagedIn(checks: CheckSet, findings: Finding[], index: string): Promise<string[]> {
  const git = await gitAt(checks.place.home, index);
  const { listed } = await readStatus(git);
  const outputs = new Set(checks.store.results.outputs.map(([path]) => path));
  const isNeverCommitted = (path: string): boolean =>
    outputs.has(path) || TOOL_OUTPUT.test(path) || basename(path).startsWith(".env");
  const inPaths = checks.on.map(({ paths }) => matcherOf(paths));
  const differing = [...listed].filter(
    ([path, { isStaged, isUntracked }]) =>
      !isStaged && !(isUntracked && isNeverCommitted(path)) && inPaths.some((matches) => matches(path)),
  );

  const unstaged: string[] = [];
  let searches = 0;
  for (const [path, { isUntracked }] of differing) {
    const isRead = isSourceFile(path)
      ? findings.some(({ reads }) => reads?.(path))
      : SETTINGS.test(path) || (!isUntracked && !PROSE.test(path));
    if (isRead || ++searches > MAX_SEARCHED || (await isNamedInCode(git, path))) unstaged.push(path);
  }
  return unstaged;
}
