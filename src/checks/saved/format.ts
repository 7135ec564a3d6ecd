// The file in which a team shares its checks. It is a stored format, which every later release has to open.
// A clone or a pull brings it, so it has no way to turn a check on or to widen one.

import { posix } from "node:path";
import * as v from "valibot";
import { parsePathspec } from "../../edits/pathspec.ts";
import { messageOf } from "../../errors.ts";
import { CHECK_NAME, MAX_CHECKS, MAX_COMMAND, MAX_SPECS, WHEN } from "../config.ts";

export const SAVED_FILE = "overseer-mcp.json";
export const SAVED_VERSION = 1;
export const MAX_SAVED_BYTES = 64 * 1024;

/** The user reads a command before agreeing to it, and an escape or a change of direction could hide a part. */
const Visible = v.pipe(
  v.string("must be a string"),
  v.check((text) => !/[^\P{Cc}\t\n]|\p{Bidi_Control}/u.test(text), "has a control character"),
);

const Pathspec = v.pipe(
  Visible,
  v.minLength(1, "is empty"),
  v.rawCheck(({ dataset, addIssue }) => {
    try {
      if (dataset.typed) parsePathspec(dataset.value);
    } catch (error) {
      addIssue({ message: `is no pathspec. ${messageOf(error).replace(/\.$/, "")}` });
    }
  }),
);

export type Definition = v.InferOutput<typeof Definition>;
export const Definition = v.strictObject({
  name: v.pipe(v.string("must be a string"), v.regex(CHECK_NAME, 'must be up to 60 letters, digits, "-", "_" and ":"')),
  cmd: v.pipe(
    v.array(Visible, 'must be a list of the program and its arguments, such as ["npm", "test"]'),
    v.minLength(1, "names no program"),
    v.check(([program]) => program !== "", "names no program"),
    v.check((cmd) => cmd.join(" ").length <= MAX_COMMAND, `has over ${MAX_COMMAND} characters. Put it in a script`),
    v.description("The program and its arguments. No shell reads them."),
  ),
  dir: v.optional(
    v.pipe(
      Visible,
      v.description("Where it runs, from the top of the checkout."),
      v.check((dir) => !/^(?:\/|\.\.(?:\/|$))/.test(posix.normalize(dir)), "must be a folder in the checkout"),
      v.transform((dir) => posix.normalize(dir).replace(/\/$/, "")),
    ),
    ".",
  ),
  paths: v.optional(
    v.pipe(
      v.array(Pathspec, 'must be a list of git pathspecs, such as ["*.go"]'),
      v.maxLength(MAX_SPECS, `has over ${MAX_SPECS} paths. Name their folders`),
      v.description("Git pathspecs from the top. Only edits that match make its result stale. By default all."),
    ),
  ),
  when: v.optional(
    v.pipe(
      v.picklist(WHEN, 'must be "edit", "finish" or "ask"'),
      v.description("When it runs for an agent. By default that follows from how long it takes."),
    ),
  ),
});

export type SavedChecks = v.InferOutput<typeof SavedChecks>;
export const SavedChecks = v.strictObject({
  $schema: v.optional(v.string("must be a string")),
  version: v.literal(SAVED_VERSION, `must be the number ${SAVED_VERSION}`),
  checks: v.pipe(
    v.array(Definition, "must be a list of checks"),
    v.maxLength(MAX_CHECKS, `has over ${MAX_CHECKS} checks. Join some in one script`),
  ),
});

/** A check without what is one user's own, such as how far it is widened. */
export const definitionOf = ({ name, cmd, dir, paths, when }: Definition): Definition => ({
  name,
  cmd,
  dir,
  paths: paths?.length ? paths : undefined,
  when,
});

export const isSameDefinition = (a: Definition, b: Definition): boolean =>
  JSON.stringify(definitionOf(a)) === JSON.stringify(definitionOf(b));
