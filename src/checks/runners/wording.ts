// Words a failure as every other diagnostic is worded.

import { worded } from "../../diagnostics/diagnostics.ts";
import type { Places } from "../../diagnostics/places.ts";
import type { Report } from "../../diagnostics/report.ts";
import type { Failure } from "./runner.ts";

/** The name of the one test that stands for a file whose own tests are not known. */
export const WHOLE_FILE = "(the whole file)";

/** How the message of a test begins during which something else has killed the runner. */
export const WAS_KILLED = "The process was killed by SIGKILL";

const NOWHERE = { file: "", line: 0 };
const CLOSING_LINES = 20;
/** How shells, make, package managers, go and cargo say it. */
const KILLED = /\bKilled\b|\bSIGKILL\b|signal: killed|\b(?:Error|code:?|status|Code:) 137\b/;

/** `places` must count from the top of the checkout. */
export function failureOf({ place, message = "The test failed", notes }: Report, places: Places): Failure {
  const told = worded({ place: place ?? NOWHERE, message, notes }, places);
  return { place, message: told.message, detail: told.detail };
}

/** What to say of a test or a file during which the runner's process ended. `lines` end with what it printed last. */
export function endedMessage(during: "this test" | "loading" | "the tests", lines: string[]): string {
  const wasKilled = lines.slice(-CLOSING_LINES).some((line) => KILLED.test(line));
  return `${wasKilled ? WAS_KILLED : "The process ended"} during ${during}`;
}
