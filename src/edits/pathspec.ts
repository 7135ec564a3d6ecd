// Git's pathspecs. They are matched here, since git does not take them into a submodule or to an ignored file.

import { posix } from "node:path";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

const MAGIC = /^:(?:\((?<words>[^)]*)\)|(?<signs>[/!^]*):?)/;
const WORDS = ["top", "exclude", "glob", "literal", "icase"];
const WILDCARD = /\\.|(?:^|(?<=\/))\*\*(?:\/|$)|\*+|\?|\[[!^]?\]?[^\]]*\]|[^\w/]/gs;
// Each one multiplies the time that a match can take.
const MAX_STARS = 4;

export interface Pathspec {
  isExclusion: boolean;
  matches(path: string): boolean;
}

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Without `glob`, a wildcard matches a slash too. */
function sourceOf(pattern: string, isGlob: boolean): string {
  const any = isGlob ? "[^/]" : ".";
  return pattern.replace(WILDCARD, (token) => {
    if (isGlob && token.startsWith("**")) return token === "**/" ? "(?:.*/)?" : ".*";
    if (token.startsWith("*")) return `${any}*${token.endsWith("/") ? "/" : ""}`;
    if (token === "?") return any;
    if (token.length > 2 && token.startsWith("["))
      return `[${token.slice(1, -1).replace(/^!/, "^").replace("]", "\\]")}]`;
    return literally(token.replace(/^\\(?=.)/, ""));
  });
}

export function parsePathspec(spec: string): Pathspec {
  const magic = MAGIC.exec(spec);
  const words = magic?.groups?.words?.split(",") ?? [];
  const unknown = words.find((word) => !WORDS.includes(word));
  if (unknown !== undefined)
    throw new UserError(`The path ${quote(spec)} has the magic ${quote(unknown)}. Only ${WORDS.join(", ")} work here.`);
  if ((spec.match(/\*+/g)?.length ?? 0) > MAX_STARS)
    throw new UserError(`The path ${quote(spec)} has over ${MAX_STARS} wildcards. Split it.`);
  const pattern = posix.normalize(spec.slice(magic?.[0].length)).replace(/^\.(?:\/|$)|\/$/g, "");
  // A pattern also names a folder with all that is in it, but only as it is written.
  const asWritten = pattern === "" ? ".*" : `${literally(pattern)}(?:/.*)?`;
  const source = words.includes("literal") ? asWritten : `${asWritten}|${sourceOf(pattern, words.includes("glob"))}`;
  try {
    const regex = new RegExp(`^(?:${source})$`, words.includes("icase") ? "si" : "s");
    return {
      isExclusion: words.includes("exclude") || /[!^]/.test(magic?.groups?.signs ?? ""),
      matches: (path) => regex.test(path),
    };
  } catch {
    throw new UserError(`The path ${quote(spec)} has a range in brackets that is not valid.`);
  }
}

/** Whether a path from the top is among some pathspecs. With none but exclusions, all others are. */
export function matcherOf(specs: string[] = []): (path: string) => boolean {
  const all = specs.map(parsePathspec);
  const [excluding, including] = [all.filter((one) => one.isExclusion), all.filter((one) => !one.isExclusion)];
  return (path) =>
    (including.length === 0 || including.some((one) => one.matches(path))) &&
    !excluding.some((one) => one.matches(path));
}
