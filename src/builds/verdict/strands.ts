// What the judge is told of a task's watchers.

import { resolve } from "node:path";
import { stat as statOf } from "../../edits/files.ts";
import type { Assessment } from "../parse/assess.ts";
import type { Build } from "../parse/build.ts";
import type { Reader } from "../parse/reader.ts";
import { GENERAL } from "../parse/rules.ts";
import { weigh } from "./caveats.ts";
import type { Facts, Strand } from "./output.ts";

export type Judged = Facts & { build: Build };

export interface Surroundings {
  cwd: string;
  assess(build: Build): Assessment;
  /** The command lines of the task's processes. */
  commands: string[];
}

export function factsOf(build: Build, assessment: Omit<Assessment, "diagnostics">, isWhole?: boolean): Judged {
  const { version, start, startedAt, completedAt, lastOutputAt, failedAt, ended, superseded, interrupts } = build;
  const times = { startedAt, completedAt, lastOutputAt, failedAt };
  return { build, ...weigh(build, assessment, isWhole), ...times, version, start, ended, superseded, interrupts };
}

/** A part that is gone is never built again. Nor can a part without a name be told, but by the file that it failed in. */
function stillStands(build: Build, { cwd, assess }: Surroundings): boolean {
  const stats = assess(build)
    .diagnostics.filter(({ severity }) => severity === "error")
    .map(({ file }) => statOf(resolve(cwd, file)));
  const isHere = statOf(cwd) !== undefined;
  const isKnownByFile = build.parts.size === 0 || build.rules.partsAreTests === true;
  const isOutdated = (stat: (typeof stats)[number]): boolean =>
    stat
      ? isKnownByFile && stat.ctimeMs > (build.isLogged ? build.alarmAt : build.completedAt)
      : isHere && build.sawFiles;
  build.sawFiles ||= stats.some(Boolean);
  return stats.length === 0 || !stats.every(isOutdated);
}

/** Whether a watcher that may build only the edited part has just one, or was told to build them all. */
export function buildsAll({ rules, hasOnePart }: Reader, commands: string[]): boolean {
  return hasOnePart || commands.some((command) => rules.narrow?.allWith.test(command));
}

/** It has the lines that a runner prints itself, beside those of its watchers. */
export function isRunnersOwn({ rules, channel }: Reader, all: Reader[]): boolean {
  return rules === GENERAL && channel.prefix === "" && all.length > 1;
}

/** What an earlier request of ours has found stands until the next one, or until its files change. */
export function probeStrands(build: Build, surroundings: Surroundings): Strand<Judged>[] {
  const standing = [factsOf(build, { ok: false })];
  return stillStands(build, surroundings) ? [{ rules: GENERAL, builds: [], standing }] : [];
}

export function strandsOf(readers: Reader[], surroundings: Surroundings, since: number): Strand<Judged>[] {
  const { assess, commands } = surroundings;
  const shells = /^\S*\b(?:ba|da|z)?sh /;
  return readers.map((reader) => {
    const { rules, builds } = reader;
    const last = builds.at(-1);
    // Reading a build's places takes time. One that is under way or long past is taken at its word.
    const isRead = (build: Build): boolean =>
      (build === last || build.completedAt >= since) &&
      (build.ended || build.rules.kind === "server" || build.said === true || build.findings !== undefined);
    const isWhole = buildsAll(reader, commands);
    const facts = (build: Build): Judged =>
      factsOf(build, build.mended ? { ok: null } : isRead(build) ? assess(build) : { ok: build.said }, isWhole);
    const inTree = commands.some((command) => !shells.test(command) && rules.program?.test(command));
    const stands = (build: Build): boolean =>
      (build === last && !build.isLogged) || rules.jammed !== undefined || stillStands(build, surroundings);
    const standing = reader.standing.filter(stands);
    return {
      rules,
      // An error in the log that is over leaves the server as it was.
      builds: builds.filter((build) => !build.isLogged || standing.includes(build)).map(facts),
      standing: standing.map(facts),
      trusted: inTree || rules.marked,
      buffersMs: reader.flushes || inTree ? undefined : reader.shortestMs,
      stirredAt: rules.startless === "any" ? reader.stirredAt : undefined,
      silent: rules.duration !== undefined && last?.start !== "duration" && last?.said === false,
      passing: isRunnersOwn(reader, readers),
    };
  });
}
