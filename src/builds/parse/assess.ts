import { type Diagnosis, type Diagnostic, diagnose, isError, MAX_LINE, tidy } from "../../diagnostics/diagnostics.ts";
import { ERROR_AT_PLACE } from "../../diagnostics/failure-lines.ts";
import { GENERAL_FORMATS } from "../../diagnostics/formats.ts";
import { loosePlaces } from "../../diagnostics/loose-places.ts";
import { foundNoTests } from "../../diagnostics/no-tests.ts";
import { Places, type Whereabouts } from "../../diagnostics/places.ts";
import { screenLines } from "../../output/clean.ts";
import { type Build, SIGN } from "./build.ts";
import { withoutPrefix } from "./channels.ts";
import { byPackage, saysItFailed } from "./packages.ts";
import { GENERAL } from "./rules.ts";
import { isUsual } from "./server-log.ts";

/** A build's verdict, with the places in its output weighed in. */
export interface Assessment {
  ok: boolean | null;
  diagnostics: Diagnostic[];
  /** The errors that a passing build has printed, which are not among its diagnostics. */
  logged?: Diagnostic[];
  /** It is a run of tests that found none. */
  hasNoTests?: true;
}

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

/** The errors of known forms in one package's lines: those of the watcher's own tool, or else of any. */
function knownErrors({ said, rules }: Build, lines: string[], places: Places): Diagnosis {
  const own = diagnose(lines, rules.formats ?? GENERAL_FORMATS, places);
  const hasErrors = own.diagnostics.some(isError);
  const lookFurther =
    rules.formats && (said === false ? !hasErrors : lines.some((line) => ERROR_AT_PLACE.test(line.slice(0, MAX_LINE))));
  if (!lookFurther) return own;
  const general = diagnose(lines, GENERAL_FORMATS, places);
  return {
    diagnostics: hasErrors ? own.diagnostics : [...general.diagnostics, ...own.diagnostics],
    conclusive: own.conclusive || general.conclusive,
  };
}

function read(build: Build, cwd: string, hints: Whereabouts): Assessment {
  const { said, rules, output, channel, exitCode } = build;
  const all = linesOf(build);
  if (testedNothing(build, all)) return { ok: null, diagnostics: [], hasNoTests: true };
  // A watcher's build is one package's already.
  const outputs = exitCode === undefined ? [{ ...channel, lines: all }] : byPackage(all);
  const packages = outputs.map(({ lines, source, places: named }) => {
    const places = new Places(cwd, { ...hints, places: named });
    return { lines, source, places, ...knownErrors(build, lines, places) };
  });
  // An error at a place beats any success line, but not an exit code. What was dropped from an unknown tool's output may have been one.
  const unread = rules === GENERAL && output.dropped > 0 && exitCode === undefined;
  const isOverruled = packages.some(({ conclusive }) => conclusive) && exitCode === undefined;
  const ok = isOverruled ? false : said && unread ? null : said;
  const isExplained = packages.some(({ diagnostics }) => diagnostics.some(isError));
  const found = packages.flatMap(({ lines, source, places, diagnostics }) => {
    const needsPlace = ok === false && !diagnostics.some(isError) && (!isExplained || lines.some(saysItFailed));
    const loose = needsPlace ? loosePlaces(lines, places) : [];
    return [...loose, ...diagnostics].map((diagnostic) => ({ ...diagnostic, source }));
  });
  // In a build that passed, a stack trace is only something that was logged.
  const isLogged = (one: Diagnostic): boolean => ok === true && isError(one);
  const unusual = found.filter((one) => !isUsual(build, one.message));
  const logged = tidy(unusual.filter(isLogged));
  return { ok, diagnostics: tidy(unusual.filter((one) => !isLogged(one))), ...(logged.length > 0 && { logged }) };
}

/** It reads a build again only once that has changed. */
export function assess(build: Build, cwd: string, hints: Whereabouts = {}): Assessment {
  const state = [build.output.size, build.said, build.ended, hints.cwds?.length].join();
  const earlier = known.get(build);
  if (earlier?.state === state) return earlier.assessment;
  const assessment = read(build, cwd, hints);
  known.set(build, { state, assessment });
  return assessment;
}
