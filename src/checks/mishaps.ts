// Tells a run that never got to judge the code from one that found it wanting.

import { anyOf } from "../diagnostics/patterns.ts";
import type { Installation } from "../project/installation.ts";
import type { Exit } from "./execute.ts";

/** Wrappers add their own last words after these. */
const LAST_LINES = 12;
/** The codes of a process that SIGHUP, SIGINT, SIGKILL or SIGTERM has ended. A crash has others. */
const KILLED_CODES = [129, 130, 137, 143];
const NOT_FOUND_CODE = 127;

/** How shells, wrappers and runners say that of a child. */
const KILLED = anyOf(
  "",
  /^(?:\S+: (?:line )?\d+: +\d+ )?(?:Killed|Terminated)(?:: \d+)?(?:$| {2})|^g?make\S*: \*\*\* .* (?:Killed|Terminated|Error (?:137|143))$/,
  /\bsignal\W+(?:\d+, )?(?:SIGKILL|SIGTERM|killed|terminated)\b|\b(?:by|with|due to) (?:signal )?SIG(?:KILL|TERM)\b/,
  /\b(?:exit(?:ed)?(?: with)?(?: exit)? (?:code|status)|Exit Code:|error code|exited \() ?(?:137|143)\b/,
);

/** Only the words of a shell or a launcher count. A program's own may be about anything that it has not found. */
const NOT_INSTALLED = anyOf(
  "",
  /^(?:\S*sh|\S+: (?:line )?\d+): (?:\d+: |exec: )?\S+: (?:command )?not found$|^zsh:(?:\d+:)? command not found: /,
  /^g?make\S*: \*\*\* .* Error 127$|^\S*python[\d.]*: No module named \w+$/,
  /^go: -race requires cgo|^cgo: C compiler ".*" not found/,
  /^error: (?:no such (?:sub)?command|Failed to spawn|.* is not installed for the toolchain)/,
  /^npm (?:error|ERR!) (?:could not determine executable|npx canceled due to missing packages)|ERR_PNPM_\w+ +Command ".*" not found/,
);

const ending = ({ lines }: Exit): string[] => lines.filter((line) => line !== "").slice(-LAST_LINES);

export const saysKilled = (text: string): boolean => KILLED.test(text);

export const hasKilledCode = ({ code }: Exit): boolean => code !== undefined && KILLED_CODES.includes(code);

export const endsKilled = (exit: Exit): boolean => ending(exit).some(saysKilled);

export const lacksProgram = (exit: Exit): boolean =>
  exit.code === NOT_FOUND_CODE || ending(exit).some((line) => NOT_INSTALLED.test(line));

const dependenciesBy = ({ line }: Installation): string =>
  `the project's dependencies, with \`${line}\` at the top of the checkout.`;

export const cureForPackage = (installation: Installation): string => `Install ${dependenciesBy(installation)}`;

export function cureForProgram(installation: Installation | undefined): string {
  if (!installation?.programs) return "Install the missing program.";
  return installation.isMissing && installation.programs === "checkout"
    ? cureForPackage(installation)
    : `Install the missing program, or ${dependenciesBy(installation)}`;
}
