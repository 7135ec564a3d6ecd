// The general rules: what a line of any tool shows. They were measured on the recordings under tests/.

import { lastDrawn, showsFailure } from "../../diagnostics/failure-lines.ts";
import { anyOf } from "../../diagnostics/patterns.ts";
import { SIGN } from "./build.ts";

/** False only for text in which no line has a sign, which spares looking at each. The flag `u` makes it seven times slower. */
export const MAY_HAVE_SIGN =
  /err|fail|fatal|critical|exce|panic|trace|fault|dump|unca|unha|crash|exit|not |succe|pass|ok\b|issue|problem|compil|built|finish|listen|runn|start|read|serv|chang|modif|cannot|:\d|\(\d| 5\d\d|\*\*\*|[✖✗✘⨯×❌]|🚨/i;

const SUCCESS = anyOf(
  "i",
  /^\W*success\b|\b(?:compiled|built|completed?|finished|generated|bundled) successfully|\bsuccessfully (?:compiled|built)/,
  /\b(?:build|compilation|command) (?:was )?succe(?:ss|eded)|\b(?:compiled|built|rebuilt) in \d|^\s*Finished `\w+`/,
  /\b(?:0|no) (?:errors|issues|problems)\b|\b[1-9]\d* (?:tests? )?(?:passed|passing)\b|\b0 failures|^. fail 0$/,
  /^ok(?:\s+\S+\s+[\d(]|$)|\bsyntax ok\b|\ball (?:checks|tests) passed|\bexit(?:ed with)? (?:code|status) 0\b/,
);
const READY =
  /\blistening (?:on|at)\b|\b(?:server|app|application) (?:is |successfully )?(?:running|started|ready|listening)\b|\bstartup complete|\bready in \d/i;

/** The signs of a line. `hints` lets any word of failure count. */
export function generalSigns(whole: string, hints: boolean): number {
  const line = lastDrawn(whole);
  if (!MAY_HAVE_SIGN.test(line)) return 0;
  if (showsFailure(line, hints)) return SIGN.alarm;
  if (/^\s*(?:ok \d|\(pass\)|# Subtest|[>$+] )/.test(line)) return 0;
  return (SUCCESS.test(line) ? SIGN.success : 0) | (READY.test(line) ? SIGN.ready : 0);
}

const REQUEST =
  /\b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\b.{0,300}\b[1-4]\d\d\b|\b[1-4]\d\d\b.{0,80}\b(?:GET|HEAD|POST)\b/;

/** Whether a line only says that a request was answered. */
export function isRequestLog(line: string): boolean {
  return REQUEST.test(line.slice(0, 600));
}

const ANSWERED = /\b(GET|POST|PUT|PATCH|DELETE) (\S{1,500})(?: HTTP\/[\d.]+"?)? ([235])\d\d\b/;

/** The request that a line of a log is about, such as `GET /cart`, unless the client was at fault. */
export function requestIn(line: string): { request: string; hasFailed: boolean } | undefined {
  const [, method, path, status] = ANSWERED.exec(line.slice(0, 600)) ?? [];
  return status ? { request: `${method} ${path}`, hasFailed: status === "5" } : undefined;
}
