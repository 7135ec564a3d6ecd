// The projects that get no test check. Without a word of that, their other checks' "passes" would mislead.

import { listSome } from "../../output/budget.ts";
import type { Step } from "../commands/steps.ts";
import { type Language, toolOf } from "../commands/tools.ts";
import type { Folder } from "../folder.ts";
import type { Candidate } from "./candidates.ts";

const NAMES: Record<Language, string> = { js: "JavaScript", python: "Python", go: "Go", rust: "Rust", jvm: "Java" };
const CURE = "If there are some, add them under a new name: overseer-mcp checks add NAME -- COMMAND";

const languageOf = ({ steps }: Candidate): Language | undefined =>
  steps.map((step) => (toolOf(step)?.prose ? undefined : toolOf(step)?.language)).find(Boolean);

/** Whether any of `all` may run tests in a candidate's language, in its folder or above or below it. */
export function hasTests(candidate: Candidate, all: Candidate[]): boolean {
  const { folder } = candidate;
  const language = languageOf(candidate);
  const isNear = (other: Folder): boolean => other.lineage.includes(folder) || folder.lineage.includes(other);
  const mayTest = (step: Step): boolean => {
    const tool = toolOf(step);
    return !tool || (tool.kind === "test" && tool.language === (language ?? tool.language));
  };
  return all.some((other) => other.kind === "test" && isNear(other.folder) && other.steps.some(mayTest));
}

export function untestedIn(all: Candidate[]): string | undefined {
  if (!all.some(({ kind }) => kind === "test")) return `No tests were found that can be a check. ${CURE}`;
  const places = all.flatMap((candidate) => {
    const language = languageOf(candidate);
    const { dir } = candidate.folder;
    if (candidate.kind === "test" || hasTests(candidate, all)) return [];
    return language ? `${NAMES[language]}${dir === "." ? "" : ` in ${dir}`}` : dir;
  });
  return places.length > 0 ? `No tests were found for ${listSome([...new Set(places)])}. ${CURE}` : undefined;
}
