// Whether a command is safe as a check, and its pass would say something.

import { messageOf } from "../../errors.ts";
import { clip } from "../../output/budget.ts";
import { compilesNoFile } from "../commands/compilers.ts";
import { hazardOf } from "../commands/hazards.ts";
import { type Step, stepsOf } from "../commands/steps.ts";
import { isGlue, toolOf } from "../commands/tools.ts";
import type { Folder } from "../folder.ts";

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

export const refusal = (cmd: string[], { dir }: Folder, reason: string): string =>
  clip(`${cmd.join(" ")}${dir === "." ? "" : ` in ${dir}`} ${reason}.`, 300);

/** A command's steps. There are none if it must not be a check, and `refused` then says why. */
export function vet(cmd: string[], folder: Folder, refused: string[]): Step[] {
  const refuse = (reason: string): Step[] => {
    refused.push(refusal(cmd, folder, reason));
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
