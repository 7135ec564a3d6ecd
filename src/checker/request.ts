// What a caller asks of the checker, for a verdict or to turn checks on.

import * as v from "valibot";
import { Check } from "../checks/config.ts";

export const Variables = v.record(v.string(), v.string());

export type CheckRequest = v.InferOutput<typeof CheckRequest>;
export const CheckRequest = v.object({
  /** Where the caller is. */
  cwd: v.string(),
  /** Full paths. */
  changed: v.array(v.string()),
  url: v.optional(v.string()),
  timeoutMs: v.number(),
  /** The limit for checks, where that is another. */
  checksTimeoutMs: v.optional(v.number()),
  rerun: v.optional(v.boolean()),
  /** It is answered as soon as a likely part has a new failure. */
  isEager: v.optional(v.boolean()),
  /** The caller is a hook of `git commit`, and this is the full path of that commit's index. */
  index: v.optional(v.string()),
  /** Outside git, the caller's own tasks count wherever they run. */
  own: v.array(v.number()),
  env: Variables,
});

export type EnableRequest = v.InferOutput<typeof EnableRequest>;
export const EnableRequest = v.object({
  ...CheckRequest.entries,
  checks: v.array(
    v.object({
      check: v.object({ ...Check.entries, name: v.string(), cmd: v.array(v.string()) }),
      isSuggested: v.boolean(),
    }),
  ),
  /** The answer is about this check alone. */
  only: v.optional(v.string()),
});
