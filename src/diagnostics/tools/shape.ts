/**
 * One way of printing an error. The patterns' named groups fill a diagnostic: `file`, `line`, `column`, `severity`,
 * `code`, `message` and `test`. Its detail is found by general rules.
 */
export interface Shape {
  /** The line that opens one error. */
  head: RegExp;
  /** Later lines that give its place. The first in the user's own files counts. */
  at?: RegExp;
  /** The first later line that matches gives the message. */
  text?: RegExp;
  /** How many lines after the head are searched for those two. */
  within?: number;
  /** A stack gives the place. The message comes before it, or after it as in Python's tracebacks. */
  stack?: "innermostFirst" | "innermostLast";
  /** The file is the line above the list that the head is in. */
  heading?: true;
  zeroBased?: true;
  /** Blank lines part its paragraphs, and do not end it. */
  spaced?: true;
  /** The lines after it that match are its detail. */
  body?: RegExp;
  /** What it is about, for a tool that does not say. */
  means?: string;
  /** A long message goes on over the next lines, up to one that matches. */
  wrapsUntil?: RegExp;
  /** Any thread may print it, so it is not surely of the test in whose output it stands. */
  unowned?: true;
  /** No program logs this and is well. */
  fatal?: true;
  /** It may be an exception that was only logged, so it says nothing about the verdict. */
  loose?: true;
}

export const SEVERITY = "(?:[Ff]atal |FATAL )?(?<severity>[Ee]rror|[Ww]arning|ERROR|WARNING)";
// What turbo, concurrently and loggers put in front of a line.
export const PREFIX = String.raw`^(?:\[[^\]]*\] |(?:ERROR|WARN|WARNING):? |\S+:\S+: )?\s*`;

export const FATAL = { stack: "innermostFirst", fatal: true, loose: true } as const;
