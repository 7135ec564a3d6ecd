// Finds a file that a line names, in any notation.

import { pattern } from "./patterns.ts";
import type { Place } from "./place.ts";
import type { Places } from "./places.ts";

const FILE = String.raw`(?<file>(?:file://)?[\w@.~/][\w@.~/[\]+-]{0,300}\.[A-Za-z]\w{0,9})`;
const START = String.raw`(?<![\w@.~/\]+]|\w-|/\[)`;
const WITH_LINE = [
  String.raw`${START}${FILE}(?::|\(|:\[| )(?<line>\d+)[:,](?<column>\d+)`,
  String.raw`${START}${FILE}: .{0,200}\((?<line>\d+):(?<column>\d+)\)`,
  String.raw`${START}${FILE}(?::|"?,? (?:at |on )?line )(?<line>\d+)`,
  String.raw`\bline (?<line>\d+)(?:, column (?<column>\d+))? (?:of|in) ${FILE}`,
].map((source) => pattern(source));
const ANY_NAME = pattern(`${START}${FILE}(?![\\w/])`, "g");

export interface Mention {
  /** The file's first line, if no other is named. */
  place: Place;
  hasLine: boolean;
  /** What follows it in the text. */
  rest: string;
}

/** A file with a line, which may not exist. `folder` is the JVM package that a bare name may be in. */
export function placeIn(text: string, places: Places, folder?: string): Mention | undefined {
  if (!/\.[A-Za-z]/.test(text) || !/\d/.test(text) || /https?:\/\//.test(text)) return undefined;
  const match = WITH_LINE.map((form) => form.exec(text)).find(Boolean);
  const { file: printed, line, column } = match?.groups ?? {};
  const file = printed && ((folder && places.inPackage(folder, printed)) || places.own(printed));
  if (!match || !file) return undefined;
  const place = { file, line: Number(line), column: column ? Number(column) : undefined };
  return { place, hasLine: true, rest: text.slice(match.index + match[0].length) };
}

/** A file that exists, with or without a line. */
export function mentionIn(text: string, places: Places, folder?: string): Mention | undefined {
  const placed = placeIn(text, places, folder);
  if (placed && places.exists(placed.place.file)) return placed;
  if (!/\.[A-Za-z]/.test(text)) return undefined;
  for (const match of text.matchAll(ANY_NAME)) {
    const file = places.own(match[0]);
    if (file && !file.startsWith("/") && places.exists(file))
      return { place: { file, line: 1 }, hasLine: false, rest: text.slice(match.index + match[0].length) };
  }
  return undefined;
}
