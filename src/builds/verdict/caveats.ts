// What a build's word for success leaves open.

import type { Assessment } from "../parse/assess.ts";
import { type Build, SIGN } from "../parse/build.ts";
import { GENERAL } from "../parse/rules.ts";

export const ONLY_STARTED = "This shows only that the server has started. Pass url to try a page that uses the edit.";
const USUAL_ERROR = "It logs an error as it starts, and has done so since it first came up.";
const DOUBTFUL = "It logged an error as it started, and said that it is ready. Read its output, or pass url.";
const NO_TESTS = "No test ran, so this says nothing of the code. Check the filter and the paths of the command.";

function restsOnStart(build: Build): boolean {
  const { rules, exitCode } = build;
  if (exitCode !== undefined) return false;
  if (rules === GENERAL) return build.has(SIGN.ready) && !build.has(SIGN.success);
  if (rules.kind === "server") return !build.has(SIGN.served);
  return rules.kind === "runner" && !build.has(SIGN.pass);
}

/** `buildsAll` says that a narrow watcher has been set up to build every part each time. */
export function weigh(
  build: Build,
  { ok, hasNoTests }: Omit<Assessment, "diagnostics">,
  buildsAll = false,
): { ok: boolean | null; note?: string } {
  if (hasNoTests) return { ok, note: NO_TESTS };
  if (!ok) return { ok, note: ok === null && build.isDoubtful ? DOUBTFUL : undefined };
  const { narrow } = build.rules;
  if (narrow && !buildsAll && !build.parts.has(narrow.all)) {
    const parts = [...build.parts.keys()].join(", ").slice(0, 200);
    return { ok: null, note: `Only ${parts} ran, and passed. What depends on it may be broken. ${narrow.advice}` };
  }
  if (!restsOnStart(build)) return { ok };
  return { ok, note: build.has(SIGN.noise | SIGN.usual) ? `${ONLY_STARTED} ${USUAL_ERROR}` : ONLY_STARTED };
}
