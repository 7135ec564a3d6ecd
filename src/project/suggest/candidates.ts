import { messageOf } from "../../errors.ts";
import { clip } from "../../output/budget.ts";
import { compilesNoFile } from "../commands/compilers.ts";
import { hazardOf } from "../commands/hazards.ts";
import { type Step, stepsOf } from "../commands/steps.ts";
import { isGlue, toolOf } from "../commands/tools.ts";
import type { Ecosystem, Kind } from "../ecosystem.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import type { Folder } from "../folder.ts";

export const KINDS: Kind[] = ["types", "lint", "test"];
const MANIFESTS = ECOSYSTEMS.flatMap(({ manifests = [] }) => manifests);

/** A command that is safe as a check. */
export interface Candidate {
  name: string;
  label: string;
  kind: Kind;
  cmd: string[];
  folder: Folder;
  /** Without those that only prepare or report. */
  steps: Step[];
  /** `script` is the project's own; the others are customs. */
  origin: "script" | "custom" | "partial";
}

const TEXT_FILTER = /^(?:grep|sed|awk|head|tail|sort|uniq|cut|tr|wc)$/;

const shown = ({ words }: Step): string => clip(words.join(" ").replace(/\s+/g, " "), 100);

/** Why a pass of these steps would say nothing, if it would. */
function emptiness(steps: Step[]): string | undefined {
  const idle = steps.filter(compilesNoFile);
  if (idle[0] && idle.length === steps.length)
    return `looks at no file, as its tsconfig lists none (${shown(idle[0])})`;
  const counted = steps.filter(({ counts }) => counts);
  const isAllLost = counted.every(({ words }) => TEXT_FILTER.test(words[0] ?? ""));
  const lost = steps.find((step) => step.muted && (isAllLost || toolOf(step)));
  if (lost) return `throws an exit code away (${shown(lost)})`;
  return counted.length > 0 ? undefined : "is not sure to check anything";
}

/** A command's steps. There are none if it must not be a check, and `refused` then says why. */
function vet(cmd: string[], folder: Folder, refused: string[]): Step[] {
  const subject = `${cmd.join(" ")}${folder.dir === "." ? "" : ` in ${folder.dir}`}`;
  const refuse = (reason: string): Step[] => {
    refused.push(clip(`${subject} ${reason}.`, 300));
    return [];
  };
  let all: Step[];
  try {
    all = stepsOf(cmd, folder);
  } catch (error) {
    return refuse(`cannot be looked through: ${messageOf(error)}`);
  }
  // What is only printed does no harm.
  for (const step of all.filter(({ words }) => !/^(?:echo|printf)$/.test(words[0] ?? ""))) {
    const hazard = hazardOf(step);
    if (hazard) return refuse(`${hazard} (${shown(step)})`);
  }
  const steps = all.filter((step) => !isGlue(step));
  const reason = emptiness(steps);
  // A compiler with no files must not make a working one look needless.
  return reason ? refuse(reason) : steps.filter((step) => !compilesNoFile(step));
}

/** A script such as `check` is as slow as the slowest thing that it runs. */
function kindOf(name: string, steps: Step[]): Kind {
  const kinds = steps.map((step) => toolOf(step)?.kind ?? "test");
  return KINDS.find((kind) => kind === name) ?? KINDS.findLast((kind) => kinds.includes(kind)) ?? "test";
}

/** A script named `types` or `tsc` may as well generate them. */
function generates(name: string, steps: Step[]): boolean {
  return /^(?:types|tsc)$/.test(name) && !steps.some(({ words }) => words.includes("--noEmit"));
}

function fromScripts(ecosystem: Ecosystem, folder: Folder, refused: string[]): Candidate[] {
  const scripts = ecosystem.usualNames && ecosystem.scripts?.(folder);
  if (!scripts?.size) return [];
  const isPart =
    ecosystem.recursive &&
    !folder.has(...MANIFESTS) &&
    folder.ancestors.some((above) => ecosystem.scripts?.(above).size);
  if (isPart) return [];
  return Object.entries(ecosystem.usualNames ?? {}).flatMap(([name, usual]) => {
    for (const script of usual.flatMap((one) => scripts.get(one) ?? []).filter(({ asks }) => !asks)) {
      const { cmd } = script;
      const steps = vet(cmd, folder, refused);
      if (steps.length === 0 || generates(script.name, steps)) continue;
      return { name, label: ecosystem.name, kind: kindOf(name, steps), cmd, folder, steps, origin: "script" as const };
    }
    return [];
  });
}

/** The project's own scripts come first, as they have the options and the set-up that its tools need. */
export function scriptCandidates(folder: Folder, refused: string[]): Candidate[] {
  const all = ECOSYSTEMS.flatMap((ecosystem) => fromScripts(ecosystem, folder, refused));
  // `check` often only gathers the others.
  return all.sort((a, b) => Number(a.name === "check") - Number(b.name === "check"));
}

export function customCandidates(folder: Folder, refused: string[]): Candidate[] {
  const customs = ECOSYSTEMS.flatMap(({ customs }) => customs?.(folder) ?? []);
  return customs.flatMap(({ kind, name = kind, label, cmd, partial }) => {
    const steps = vet(cmd, folder, refused);
    return steps.length > 0 ? { name, label, kind, cmd, folder, steps, origin: partial ? "partial" : "custom" } : [];
  });
}
