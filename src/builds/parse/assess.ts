import { type Diagnostic, diagnose, MAX_LINE, tidy } from "../../diagnostics/diagnostics.ts";
import { ERROR_AT_PLACE } from "../../diagnostics/failure-lines.ts";
import { GENERAL_FORMATS } from "../../diagnostics/formats.ts";
import { loosePlaces } from "../../diagnostics/loose-places.ts";
import { foundNoTests } from "../../diagnostics/no-tests.ts";
import { Places, type Whereabouts } from "../../diagnostics/places.ts";
import { screenLines } from "../../output/clean.ts";
import { type Build, SIGN } from "./build.ts";
import { withoutPrefix } from "./channels.ts";
import { GENERAL } from "./rules.ts";

/** A build's verdict, with the places in its output weighed in. */
export interface Assessment {
  ok: boolean | null;
  diagnostics: Diagnostic[];
  /** It is a run of tests that found none. */
  hasNoTests?: true;
}

const isError = ({ severity }: Diagnostic): boolean => severity === "error";
const known = new WeakMap<Build, { state: string; assessment: Assessment }>();

export function linesOf(build: Build, text: string = build.output.text()): string[] {
  return screenLines(text).map((line) => withoutPrefix(build.channel, line));
}

/** Some runners exit with an error for that, which is then the last that they say. Those of Go and Rust never do. */
function testedNothing(build: Build, lines: string[]): boolean {
  const { said, exitCode, rules, ended, output } = build;
  const isServers =
    exitCode === undefined && (rules === GENERAL ? build.has(SIGN.ready) : rules.kind === "server" || !ended);
  if (isServers || output.dropped > 0 || !foundNoTests(lines)) return false;
  const last = lines
    .filter((line) => line !== "" && !/\[no test|running 0 tests|test result: ok/.test(line))
    .slice(-10);
  return said !== false || foundNoTests(last);
}

function read(build: Build, places: Places): Assessment {
  const { said, rules, output, channel } = build;
  const lines = linesOf(build);
  if (testedNothing(build, lines)) return { ok: null, diagnostics: [], hasNoTests: true };
  const own = diagnose(lines, rules.formats ?? GENERAL_FORMATS, places);
  const lookFurther =
    rules.formats &&
    (said === false
      ? !own.diagnostics.some(isError)
      : lines.some((line) => ERROR_AT_PLACE.test(line.slice(0, MAX_LINE))));
  const general = lookFurther ? diagnose(lines, GENERAL_FORMATS, places) : own;
  // An error at a place beats any success line, but not an exit code. What was dropped from an unknown tool's output may have been one.
  const unread = rules === GENERAL && output.dropped > 0 && build.exitCode === undefined;
  const isOverruled = (own.conclusive || general.conclusive) && build.exitCode === undefined;
  const ok = isOverruled ? false : said && unread ? null : said;
  let diagnostics = own.diagnostics.some(isError)
    ? own.diagnostics
    : tidy([...general.diagnostics, ...own.diagnostics]);
  if (ok === false && !diagnostics.some(isError)) diagnostics = tidy([...loosePlaces(lines, places), ...diagnostics]);
  // In a build that passed, a stack trace is only something that was logged.
  const kept = diagnostics.filter((diagnostic) => !ok || !isError(diagnostic));
  return { ok, diagnostics: kept.map((diagnostic) => ({ ...diagnostic, source: channel.source })) };
}

/** It reads a build again only once that has changed. */
export function assess(build: Build, cwd: string, hints: Whereabouts = {}): Assessment {
  const state = [build.output.size, build.said, build.ended, hints.cwds?.length].join();
  const earlier = known.get(build);
  if (earlier?.state === state) return earlier.assessment;
  const assessment = read(build, new Places(cwd, { ...hints, places: build.channel.places }));
  known.set(build, { state, assessment });
  return assessment;
}
