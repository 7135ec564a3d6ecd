// Whether a task that is no known watcher will end with a verdict, or runs on as a server or a worker does.

import { basename } from "node:path";
import { isEndless } from "../shell/endless.ts";
import type { Member } from "../tasks/host.ts";

const word = (names: string): RegExp => new RegExp(`^(?:\\w+[:_-])?(?:${names})(?:[:._-].*)?$`, "i");
const TESTS = word("tests?|pytest|jest|vitest|mocha|rspec|phpunit|tox|nox|ctest|ci|verify");
const BUILDS = word("lint|eslint|ruff|check|typecheck|mypy|tsc|build|clippy|vet");
const SERVES = word("dev|serve|server|start|worker|up|while");
const WATCHES = /watch|\b(?:entr|nodemon)\b/i;
const ONLY_WAITS = /^(?:cat|tail|(?:ba|da|z)?sh)$/;
// A program of which nothing is known, and that sleeps after this time, is taken to run on.
const UNKNOWN_MS = 60_000;

export interface Running {
  name: string;
  cmd: string[];
  members: Pick<Member, "name" | "command" | "ports" | "active">[];
  ageMs: number;
  /** It has said that it listens, or is ready. */
  isReady: boolean;
  /** Its output has a success line, and has been quiet since. */
  hasPassed: boolean;
  /** An earlier run of it has. */
  endsByItself: boolean;
  followsEdit: boolean;
}

export function isCommand({
  name,
  cmd,
  members,
  ageMs,
  isReady,
  hasPassed,
  endsByItself,
  followsEdit,
}: Running): boolean {
  const lines = [`${name} ${cmd.join(" ")}`, ...members.flatMap(({ command }) => command ?? [])];
  const words = (lines[0] ?? "").split(/[\s;&|]+/).map((one) => basename(one));
  const has = (pattern: RegExp): boolean => words.some((one) => pattern.test(one));
  if (lines.some((line) => WATCHES.test(line)) || isEndless(cmd)) return false;
  // A test may start a server of its own.
  if (
    has(TESTS) &&
    !SERVES.test(
      words
        .findLast((one) => one.includes(":"))
        ?.split(":")
        .at(-1) ?? "",
    )
  )
    return true;
  if (isReady || has(SERVES) || members.some(({ ports }) => ports.length > 0)) return false;
  if (has(BUILDS) || endsByItself) return true;
  const workers = members.filter((member) => !ONLY_WAITS.test(member.name) || member.active);
  return followsEdit && !hasPassed && workers.some(({ active }) => active || ageMs < UNKNOWN_MS);
}
