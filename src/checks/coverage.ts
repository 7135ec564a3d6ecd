import type { Finding } from "../blame/result.ts";
import { matcherOf } from "../edits/pathspec.ts";
import { anatomyOf } from "./anatomy.ts";
import type { CheckSet } from "./check-set.ts";
import type { Check } from "./config.ts";

/** By each check's name, which files it looks at: those in its paths, of its tools' languages and projects. */
export type Coverage = Map<string, (path: string) => boolean>;

export async function readerOf(home: string, check: Check): Promise<(path: string) => boolean> {
  const { coversFile } = await import("../project/commands/coverage.ts");
  const { steps } = await anatomyOf(home, check);
  const matches = matcherOf(check.paths);
  return (path) => matches(path) && coversFile(steps, path);
}

export async function coverageOf(checks: CheckSet): Promise<Coverage> {
  const coverage: Coverage = new Map();
  for (const check of checks.all) coverage.set(check.name, await readerOf(checks.place.home, check));
  return coverage;
}

export const withCoverage = (findings: Finding[], coverage: Coverage): Finding[] =>
  findings.map((finding) => ({ ...finding, reads: coverage.get(finding.check ?? "") }));
