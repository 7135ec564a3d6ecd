import type { Step } from "../commands/steps.ts";
import { type Language, toolOf } from "../commands/tools.ts";
import type { Candidate } from "./candidates.ts";

const SOURCES: Partial<Record<Language, string[]>> = { js: ["*.ts", "*.tsx", "*.js", "*.jsx"], python: ["*.py"] };

/** Only a type checker is sure not to. */
function readsProse({ kind, steps }: Candidate): boolean {
  const mayRead = ({ words }: Step): boolean => words.some((word) => /\bmd\b|^--doc$|^astro$/.test(word));
  return kind !== "types" || steps.some((step) => toolOf(step)?.prose || mayRead(step));
}

/** The one language whose source a check can read, if there is just one. */
function onlyLanguage({ steps }: Candidate): Language | undefined {
  // A test may read any file, and a formatter may have plugins.
  const tools = steps.map(toolOf).map((tool) => (tool?.kind === "test" || tool?.formats ? undefined : tool));
  const [first, ...others] = tools.map((tool) => tool?.language);
  return first && first in SOURCES && others.every((other) => other === first) ? first : undefined;
}

export function languagesOf(candidates: Candidate[]): Language[] {
  return [...new Set(candidates.flatMap((candidate) => onlyLanguage(candidate) ?? []))];
}

/**
 * What cannot change a check's result. It never lists what can: a package may import its siblings, and a test may read
 * any file.
 */
export function pathsOf(candidate: Candidate, languages: Language[]): string[] | undefined {
  const own = onlyLanguage(candidate);
  const others = own ? languages.filter((language) => language !== own) : [];
  const idle = [...(readsProse(candidate) ? [] : ["*.md"]), ...others.flatMap((language) => SOURCES[language] ?? [])];
  return idle.length > 0 ? idle.map((glob) => `:(exclude)${glob}`) : undefined;
}
