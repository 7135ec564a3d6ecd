import type { Finding } from "../blame/result.ts";
import { matcherOf } from "../edits/pathspec.ts";
import { anatomyOf } from "./anatomy.ts";
import type { CheckSet } from "./check-set.ts";

/** By each check's name, which files it looks at: those in its paths, of its tools' languages and projects. */
export type Coverage = Map<string, (path: string) => boolean>;

export async function coverageOf(checks: CheckSet): Promise<Coverage> {
  const coverage: Coverage = new Map();
  for (const check of checks.all) {
    const { coversFile } = await import("../project/commands/coverage.ts");
    const { steps } = await anatomyOf(checks.place.home, check);
    const matches = matcherOf(check.paths);
    coverage.set(check.name, (path) => matches(path) && coversFile(steps, path));
  }
  return coverage;
}

export const withCoverage = (findings: Finding[], coverage: Coverage): Finding[] =>
  findings.map((finding) => ({ ...finding, reads: coverage.get(finding.check ?? "") }));
