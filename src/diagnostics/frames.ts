// The frames of a stack, in any language.

import { ANY_FILE, anyOf, type Fields, pattern } from "./patterns.ts";
import type { Place } from "./place.ts";
import type { Places } from "./places.ts";

const LINE = String.raw`:(?<line>\d+)(?::(?<column>\d+))?`;
const WORD_FILE = String.raw`(?<file>(?:file://)?[^\s:()]+\.\w+)`;

const FRAMES = [
  // The JVM names a class and a file without its folder.
  /^\s*(?:at )?(?:\S+\/)?(?<owner>[\w$.]+)\.[^.(]+\((?<file>[\w$]+\.(?:java|kt|scala|groovy)):(?<line>\d+)\)(?: ~?\[.*\])?$/,
  pattern(String.raw`^\s*at:? (?:[^(]* \(|async )?${ANY_FILE}(?:\?\S*?)?${LINE}\)?(?: \{)?$`),
  pattern(String.raw`^ ❯ (?<caller>\S+ )?${ANY_FILE}${LINE}$`),
  pattern(String.raw`^\s*› (?:.* \()?${WORD_FILE}${LINE}\)?$`),
  pattern(String.raw`^\s*at ${WORD_FILE} line (?<line>\d+)\.$`),
  /^E?\s*[Ff]ile "?(?<file>[^"]+)"?, line (?<line>\d+)/,
  pattern(String.raw`^\s*#\d+ (?:0x\w+ in )?.* ${WORD_FILE}${LINE}(?: \(\S+\))?$`),
  pattern(String.raw`^\t${ANY_FILE}${LINE}(?: \+0x\w+.*)?$`),
  pattern(String.raw`^\s*(?:# |from )?${WORD_FILE}${LINE}(?::? ?in \S.*|:|: [A-Z]\w*)?$`),
  pattern(String.raw`^\s+(?:async |new )?[^\s(]+ \(${ANY_FILE}${LINE}\)$`),
];

const ANY_FRAME = anyOf(
  "",
  ...FRAMES,
  /^\s+at \S|^\s*(?:\S+ \()?node:\S+$|^\s+(?:async |new )?[\w.]+ \((?:<anonymous>|index \d+|native)\)$|^\s*#\d+ 0x/,
  /^goroutine \d+ .*:$|^created by |^(?:panic|[\w./-]+\.[\w.()*[\]-]+)\((?:\.\.\.|[{0].*)?\)$/,
  /^stack backtrace:$|^ +\d+: \S*(?:::|<)|^\s*\.\.\. \d+ (?:more|lines matching)|^\s*[\w./]+\((?:Native Method|Unknown Source)\)$/,
);

/** It may name no file, like the line with the function in a stack of Go's. */
export const isFrame = (line: string): boolean => ANY_FRAME.test(line);

function fileOf({ file = "", owner, caller }: Fields, places: Places): string | undefined {
  if (owner) return places.inPackage(owner.split(".").slice(0, -1).join("/"), file);
  // A space may end the function's name, or be a part of the path.
  const whole = caller && places.own(caller + file);
  return whole && places.exists(whole) ? whole : places.own(file);
}

function placeOf(frame: string, places: Places): Place | undefined {
  for (const form of FRAMES) {
    const fields = form.exec(frame)?.groups;
    if (!fields) continue;
    const file = fileOf(fields, places);
    return file ? { file, line: Number(fields.line), column: Number(fields.column) || undefined } : undefined;
  }
  return undefined;
}

/** The first frame in the user's own files. One that is elsewhere, or not there, counts only if no other does. */
export function ownFrame(frames: string[], places: Places): Place | undefined {
  let doubtful: Place | undefined;
  for (const frame of frames) {
    const place = placeOf(frame, places);
    if (place && places.isInProject(place.file)) return place;
    // A file that lies outside of the project belongs to a toolchain.
    if (place && !places.exists(place.file)) doubtful ??= place;
  }
  return doubtful;
}
