import * as v from "valibot";
import { flag, integer, MAX_WAIT_MS, text, texts } from "../mcp/fields.ts";
import { optionalPattern } from "../output/pattern.ts";
import { type Readiness, SETTLE_MS } from "../tasks/control.ts";
import { GRACE_MS, MAX_GRACE_MS } from "../tasks/host.ts";
import { optionalUrl } from "../tasks/http.ts";
import type { Conditions } from "../tasks/wait.ts";

const WAIT_MS = 15_000;

export const task = text("Task id, or a part of its name");
export const force = flag("Also if the user or another agent started it", false);

export const grace = v.optional(
  integer(`Time from SIGTERM to SIGKILL (max ${MAX_GRACE_MS})`, 0, MAX_GRACE_MS),
  GRACE_MS,
);
export const env = v.optional(v.pipe(v.record(v.string(), v.string()), v.description("Extra environment variables")));

export const waiting = {
  wait_for: v.optional(text("Wait for a line matching this JS regex")),
  fail_on: v.optional(text("End the wait as failed on this regex")),
  wait_port: v.optional(integer("Wait until this local port accepts; 0 is any of the task's", 0, 65_535)),
  wait_url: v.optional(text("Wait until this localhost URL answers below 500")),
  timeout_ms: v.optional(integer(`Limit of the wait (default ${WAIT_MS}, max ${MAX_WAIT_MS})`, 0, MAX_WAIT_MS)),
};

export const settle = v.optional(integer("With no wait: most ms to allow for first output", 0, MAX_WAIT_MS), SETTLE_MS);

interface Waiting {
  wait_for?: string;
  fail_on?: string;
  wait_port?: number;
  wait_url?: string;
  timeout_ms?: number;
}

export function conditions(args: Waiting): Conditions {
  return {
    waitFor: optionalPattern(args.wait_for, "wait_for"),
    failOn: optionalPattern(args.fail_on, "fail_on"),
    url: optionalUrl(args.wait_url, "wait_url"),
    port: args.wait_port,
    timeoutMs: args.timeout_ms ?? WAIT_MS,
  };
}

export function readiness(args: Waiting & { settle_ms: number }): Readiness {
  return { ...conditions(args), settleMs: args.settle_ms, untilExit: args.timeout_ms !== undefined };
}

export const changedFiles = v.optional(texts("Files just written or deleted"));
export const pageUrl = v.optional(text("Dev server: a localhost URL to request after the edit"));
export const verdictTimeout = v.optional(integer(`Limit of the wait (max ${MAX_WAIT_MS})`, 0, MAX_WAIT_MS), 30_000);
