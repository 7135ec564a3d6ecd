import type { Finding } from "../blame/result.ts";
import { matcherOf } from "../edits/pathspec.ts";
import { anatomyOf } from "./anatomy.ts";
import type { CheckSet } from "./check-set.ts";

/** Adds to each check's finding which files it looks at: those in its paths, of its tools' languages and projects. */
export function withCoverage(checks: CheckSet, findings: Finding[]): Promise<Finding[]> {
  return Promise.all(
    findings.map(async (finding) => {
      const check = checks.all.find(({ name }) => name === finding.check);
      if (!check) return finding;
      const [{ steps }, { coversFile }] = await Promise.all([
        anatomyOf(checks.place.home, check),
        import("../project/commands/coverage.ts"),
      ]);
      const matches = matcherOf(check.paths);
      return { ...finding, reads: (path: string) => matches(path) && coversFile(steps, path) };
    }),
  );
}
