import type { Format } from "../../../diagnostics/formats.ts";

/**
 * What only a watcher's preset can know: where its builds start and end, and its word for success. The general rules
 * find failures and places for every tool.
 *
 * Patterns see a line without escape sequences, in which `^` also matches where it is redrawn. A line can be megabytes
 * long, so a pattern that is not anchored has only counted repeats.
 */
export interface Preset {
  /**
   * - `tool`, the default: every build has its end line, whose verdict holds.
   * - `runner`: so it is once that line has come, but what it runs may stay up, or crash without one.
   * - `server`: a failure at any time counts, and the end line, if there is one, only says that it is up.
   */
  kind?: "tool" | "runner" | "server";
  /** It runs any command, so another tool's lines within it begin no build. */
  wraps?: true;
  /** Identifies the watcher, when its `start` and `end` alone do not, or not soon enough. */
  signature?: RegExp;
  /** Identifies a watcher that starts in silence by the task's command, or by the script that npm or its like echoes. */
  command?: RegExp;
  /** The watcher's own command line. Without it in the tree, a pass may be one step of more, and waits for idleness. */
  program?: RegExp;
  start?: RegExp;
  end?: RegExp;
  /** A last line that more output may follow. The build ends when the output goes quiet. */
  trailer?: RegExp;
  /** A line of the errors of a failed build, which may come after its trailer. The build waits for one. */
  explanation?: RegExp;
  /** Says that nothing was built, with or without a start line before it. */
  nothing?: RegExp;
  /** A start line inside a build is a further step of it. */
  steps?: true;
  /** Which builds may come without a start line. */
  startless?: "first" | "any";
  /** How long a build without a start line took: groups `ms` or `s`. */
  duration?: RegExp;
  /** A line anywhere in the build. `fail` beats `pass`; with neither, the verdict is null. */
  fail?: RegExp;
  pass?: RegExp;
  /** A second line that a pass needs. */
  served?: RegExp;
  /** Means failure if no end line follows. */
  alarm?: RegExp;
  /**
   * Where only some parts of the project are rebuilt: a group names the part that the lines from here on are about. A
   * match without one ends a part.
   */
  part?: RegExp;
  /** Its parts are single tests, which an edit of their file may rename or remove. */
  partsAreTests?: true;
  /** A part's name follows its lines. */
  partNamedLast?: true;
  /** Names a part that failed earlier and was not built again. The tool does so for all of them, without their errors. */
  reminder?: RegExp;
  /**
   * It builds the edited part, and not those that depend on it. So a pass is none for the project, unless it has printed
   * `onePart`, its command line matches `allWith`, or the part is `all`.
   */
  narrow?: { onePart: RegExp; allWith: RegExp; all: string; advice: string };
  /** How long a pass waits for a second build of the same save. */
  settleMs?: number;
  /** An edit during a build is sure to start the next one this soon after it. */
  followsMs?: number;
  /** It compiles a file only when that is requested. */
  onRequest?: true;
  /** The names of the files for which such a server restarts. Its `pass` line says that it has. */
  config?: RegExp;
  /** Group 1 is the major version. */
  major?: RegExp;
  /** A line with an error that the code has thrown, in the server or in the browser. */
  runtime?: RegExp;
  /** The files that it reads anew for each request, and does not restart for. */
  rereads?: RegExp;
  /** It starts its program anew for each edit, so a new process that listens has started well. */
  restarts?: true;
  /** The command line with which it does so, where that is an option. */
  restartsWith?: RegExp;
  /** It prints the same when it runs only once. */
  alsoOnce?: true;
  /** A failure that stands, whatever it builds, until it has printed `until`. */
  jammed?: { from: RegExp; until: RegExp };
  /** A plugin that reports beside this other preset, after every edit. It has no name of its own for users. */
  beside?: string;
  /** Another form of this other preset's output. It has no name of its own either. */
  formOf?: string;
  /** It begins as this other preset does, and takes its place. */
  replaces?: string;
  /** Tried before the general forms of error. */
  formats?: Format[];
}
