// Tells a command that has exited with 0 for good reason from one that did no work, or could not have failed.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Step } from "../project/commands/steps.ts";
import type { Environment } from "../tasks/environment.ts";
import type { Anatomy } from "./anatomy.ts";
import type { Unfitness } from "./runners/runner.ts";

const CHECKING_TARGET = /test|check|lint|spec|verify|types/;
const UP_TO_DATE =
  /^g?make(?:\[\d+\])?: (?:.(?<target>.+). is up to date|Nothing to be done for .(?<goal>.+).)\.$|^task: Task "(?<task>.+)" is up to date$/;

const isMake = (word: unknown): boolean => word === "make" || word === "gmake";

/** The targets with a recipe that a file or folder of their name may keep from running. Others may install or generate. */
function shadowedTargets({ via }: Step): string[] {
  return via.flatMap((script, index) => {
    if (typeof script === "string" || !isMake(script.cmd[0]) || !/^[\w.-]+$/.test(script.name)) return [];
    const isWanted = isMake(via[index - 1]) || CHECKING_TARGET.test(script.name);
    return isWanted && script.folder.has(script.name) && script.shell().length > 0 ? script.name : [];
  });
}

/** The environment in which make runs the command's targets, as if they were marked as phony. */
export function withPhonyTargets(env: Environment, { steps }: Anatomy, scratch: string): Environment {
  const targets = [...new Set(steps.flatMap(shadowedTargets))];
  if (targets.length === 0) return env;
  const file = join(scratch, "phony.mk");
  writeFileSync(file, `.PHONY: ${targets.join(" ")}\n`);
  return { ...env, MAKEFILES: `${env.MAKEFILES ?? ""} ${file.replaceAll(" ", "\\ ")}`.trim() };
}

function idleTarget({ steps }: Anatomy, lines: string[]): string | undefined {
  // In `make && ./test`, a build that is up to date is no fault.
  const isOnlyMake = steps.every(({ words, via }) => isMake(words[0]) || via.some(isMake));
  const last = lines.findLast(Boolean);
  return lines
    .flatMap((line) => {
      const { target, goal, task } = UP_TO_DATE.exec(line)?.groups ?? {};
      const name = target ?? goal ?? task;
      return name !== undefined && (CHECKING_TARGET.test(name) || (isOnlyMake && line === last)) ? name : [];
    })
    .at(0);
}

/** Why an exit code of 0 says nothing, where no runner's report says more. */
export function doubtOn(anatomy: Anatomy, lines: string[]): Unfitness | undefined {
  const target = idleTarget(anatomy, lines);
  if (target !== undefined) {
    const note = `It did no work, as its target ${JSON.stringify(target.slice(0, 60))} counts as up to date.`;
    return { note, cure: "Give the target a recipe and list it under .PHONY, or force it to run." };
  }
  if (anatomy.compilesNothing) {
    const note = "It looks at no file, as its tsconfig lists none.";
    return { note, cure: "Use tsc --build, or --project with a tsconfig that has the files." };
  }
  if (anatomy.onlyPrints)
    return { note: "It does no work, as its script only prints.", cure: "Have the script run what it is named for." };
  if (anatomy.cannotFail) {
    const note = "It cannot fail, as its script throws the exit code away.";
    return { note, cure: "Join its commands with &&, use set -o pipefail before a pipe, and leave out --exit-zero." };
  }
  return undefined;
}
