// Which of a project's scripts runs its tests.

import { type Step, scriptsOf } from "../commands/steps.ts";
import { toolOf } from "../commands/tools.ts";
import type { Script } from "../ecosystem.ts";
import { evidenceFor } from "./evidence.ts";
import { refusal, vet } from "./vet.ts";

const END_TO_END = /(?<![a-z])(?:e2e|end-?to-?end|acceptance)(?![a-z])/i;
/** Such tests are often as quick as any, so only the project's own word sets them apart. */
const INTEGRATION = /integration/i;
const NOT_THE_SUITE = /(?<![a-z])(?:bench\w*|perf|fuzz\w*|smoke|docs?|examples?|dts|types?|update|debug)(?![a-z])/i;

interface Choice {
  script: Script;
  steps: Step[];
}

const runsTests = (step: Step): boolean => step.counts && toolOf(step)?.kind === "test";

/** The first name of this kind among a script and those that it runs. */
const partNamed = (kind: RegExp, { script, steps }: Choice): string | undefined =>
  [...steps.flatMap(scriptsOf).map(({ name }) => name), ...script.needs().filter((name) => !name.includes("/"))].find(
    (name) => kind.test(name),
  );

/** `usual` have a usual name, the best first, and `all` are all the scripts of their file. */
export function testScript(usual: Script[], all: Script[], refused: string[]): Choice | undefined {
  const evidence = all[0] ? evidenceFor(all[0].folder) : [];
  const isNamed = (script: Script): boolean => evidence.some((step) => scriptsOf(step)[0] === script);
  const attested = [...new Set(evidence.filter(runsTests).flatMap(scriptsOf))].filter(
    (script) => all.includes(script) && !script.asks && !script.hidden && !NOT_THE_SUITE.test(script.name),
  );
  let wide: { choice: Choice; part: string } | undefined;
  for (const script of new Set([...usual, ...attested])) {
    const choice = { script, steps: vet(script.cmd, script.folder, wide || !usual.includes(script) ? [] : refused) };
    if (choice.steps.length === 0) continue;
    const part = partNamed(END_TO_END, choice) ?? partNamed(INTEGRATION, choice);
    if (part && usual.includes(script)) wide ??= { choice, part };
    if (part) continue;
    if (!wide) return choice;
    if (!/unit/.test(script.name) || !(END_TO_END.test(wide.part) || isNamed(script))) continue;
    const reason = `also runs ${wide.part}, so \`${script.cmd.join(" ")}\` is suggested in its place`;
    refused.push(refusal(wide.choice.script.cmd, script.folder, reason));
    return choice;
  }
  return wide?.choice;
}
