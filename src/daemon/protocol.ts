// What may be asked of a checker. Each build of the program has its own, so only `hello` and `down` never change.

import * as v from "valibot";
import { CheckRequest, EnableRequest, Variables } from "../checker/request.ts";
import { HookRequest } from "../hook/request.ts";

export const REQUESTS = {
  hello: v.object({}),
  down: v.object({}),
  check: CheckRequest,
  /** Turns checks on, and then answers as `check` does. */
  enable: EnableRequest,
  /** How each check stands; with `look`, for the files as they are now. */
  states: v.object({ look: v.boolean(), env: v.optional(Variables) }),
  status: v.object({}),
  hook: HookRequest,
};

export const Greeting = v.object({ pid: v.number(), home: v.string() });
