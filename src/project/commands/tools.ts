import type { Kind, Language } from "../ecosystem.ts";
import type { Step } from "./steps.ts";

export type { Language };

interface Tool {
  kind: Kind;
  /** The language whose source it checks. Absent where it checks text of any kind. */
  language?: Language;
  /** It can be set up to read Markdown. */
  prose?: boolean;
  /** Given no path, it takes in the folders below, and so the members of a workspace. */
  descends?: boolean;
  /** It only checks how the source is laid out. */
  formats?: boolean;
}

const TOOLS: [RegExp, Tool][] = [
  [/^(?:tsc|tsgo|vue-tsc|svelte-check|astro check|nux[ti] typecheck|deno check)$/, { kind: "types", language: "js" }],
  [/^(?:mypy|pyright|basedpyright)$/, { kind: "types", language: "python" }],
  [/^go build$/, { kind: "types", language: "go" }],
  [/^cargo check$/, { kind: "types", language: "rust" }],
  [/^(?:eslint|biome|oxlint|xo|standard)$/, { kind: "lint", language: "js", prose: true, descends: true }],
  [/^deno lint$/, { kind: "lint", language: "js", descends: true }],
  [/^(?:ruff check|flake8|pylint)$/, { kind: "lint", language: "python", descends: true }],
  [/^(?:go vet|golangci-lint)$/, { kind: "lint", language: "go" }],
  [/^cargo clippy$/, { kind: "lint", language: "rust" }],
  [/^(?:prettier|dprint|oxfmt|deno fmt)$/, { kind: "lint", language: "js", prose: true, formats: true }],
  [/^(?:black|isort|ruff format)$/, { kind: "lint", language: "python", formats: true }],
  [/^cargo fmt$/, { kind: "lint", language: "rust", formats: true }],
  [/^(?:markdownlint.*|remark|cspell|codespell|typos)$/, { kind: "lint", prose: true }],
  [/^(?:vitest|jest|bun test|deno test)$/, { kind: "test", language: "js", descends: true }],
  [/^(?:mocha|ava|node --test)$/, { kind: "test", language: "js" }],
  [/^pytest$/, { kind: "test", language: "python", descends: true }],
  [/^(?:unittest|django test)$/, { kind: "test", language: "python" }],
  [/^go test$/, { kind: "test", language: "go" }],
  [/^cargo test$/, { kind: "test", language: "rust" }],
  [/^(?:mvn|gradle)$/, { kind: "test", language: "jvm" }],
];

const ALIASES: Record<string, string> = {
  "py.test": "pytest",
  mvnw: "mvn",
  gradlew: "gradle",
  gotestsum: "go test",
  "cargo nextest": "cargo test",
  ruff: "ruff check",
};
const HAS_VERBS = /^(?:go|cargo|deno|bun|astro|nux[ti]|ruff)$/;
const DJANGO = /(?:^|\/)manage\.py$|^(?:manage|django|django-admin)$/;
const IDLE_VALUE = /^--(?:ext|reporter|format|cache-location|cache-strategy|max-warnings|timeout|tb|cov|cov-report)$/;
/** Commands that only prepare or report. */
const GLUE =
  /^(?:echo|printf|cd|pwd|exit|true|false|:|set|export|unset|test|\[|rm|rimraf|mkdir|cp|mv|ln|touch|cat|tee|sleep|which|command|dirname|source|\.|shift|local|return|trap|read|wait)$/;

export const isGlue = ({ words }: Step): boolean => GLUE.test(words[0] ?? "");

const ONLY_PRINTS =
  /^(?:exit 0$|(?:echo|printf|true|:|cd|set|export|rm|cat|tee|head|tail|sed|sort|uniq|cut|tr|wc)(?: |$))/;

/** Whether a fault in the code could make this step fail its command. */
export const canFail = ({ words, muted }: Step): boolean => !muted && !ONLY_PRINTS.test(words.join(" "));

/** Scripts use these for their output. The exit code of any other program may be a verdict. */
export const isUtility = ({ words }: Step): boolean =>
  /^(?:git|find|ls|grep|sed|awk|head|tail|sort|uniq|cut|tr|wc)$/.test(words[0] ?? "");

/** The program, with its subcommand where that decides what it does. */
export function toolName({ words: [program = "", ...args] }: Step): string {
  if (/^(?:node|tsx)$/.test(program) && args.includes("--test")) return "node --test";
  const django = [program, ...args].slice(0, 2).findIndex((word) => DJANGO.test(word));
  if (django >= 0) return `django ${args[django] ?? ""}`;
  const verb = HAS_VERBS.test(program) ? args.find((arg) => /^[a-z]+$/.test(arg)) : undefined;
  const name = verb ? `${program} ${verb}` : program;
  return Object.hasOwn(ALIASES, name) ? (ALIASES[name] ?? name) : name;
}

export function toolOf(step: Step): Tool | undefined {
  const name = toolName(step);
  return TOOLS.find(([names]) => names.test(name))?.[1];
}

/** The arguments that choose what a step looks at. Most options of a known tool only change how it reports. */
export function operands(step: Step): string[] {
  const args = step.words.slice(1);
  if (!toolOf(step)) return args;
  const isIdle =
    /^(?:run|check|lint|test|vet|build|\.\/?|\.\/\.\.\.|\d+)$|^-(?!-(?:config|project|features|filter|dir)=)/;
  return args.filter((arg, index) => !isIdle.test(arg) && !IDLE_VALUE.test(args[index - 1] ?? ""));
}

/** Whether a step checks how the source is laid out, as `biome check` does besides. */
export function checksLayout(step: Step): boolean {
  return Boolean(toolOf(step)?.formats) || /^biome (?:check|ci|format)\b/.test(step.words.join(" "));
}
