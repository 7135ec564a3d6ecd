import type { Kind } from "../ecosystem.ts";
import type { Step } from "./steps.ts";

export type Language = "js" | "python";

interface Tool {
  kind: Kind;
  /** It reads no source but that of this language. */
  only?: Language;
  /** It can be set up to read Markdown. */
  prose?: boolean;
  /** Given no path, it takes in the folders below, and so the members of a workspace. */
  descends?: boolean;
}

const TOOLS: [RegExp, Tool][] = [
  [/^(?:tsc|tsgo|vue-tsc|svelte-check|astro check|nux[ti] typecheck)$/, { kind: "types", only: "js" }],
  [/^(?:mypy|pyright|basedpyright)$/, { kind: "types", only: "python" }],
  [/^(?:go build|cargo check|deno check)$/, { kind: "types" }],
  [/^(?:eslint|biome|oxlint|xo|standard)$/, { kind: "lint", only: "js", prose: true, descends: true }],
  [/^(?:ruff check|flake8|pylint)$/, { kind: "lint", only: "python", descends: true }],
  [/^(?:go vet|golangci-lint|cargo clippy)$/, { kind: "lint" }],
  [/^deno lint$/, { kind: "lint", descends: true }],
  [/^(?:prettier|dprint|oxfmt|deno fmt|markdownlint.*|remark|cspell|codespell|typos)$/, { kind: "lint", prose: true }],
  [/^(?:vitest|jest|pytest|bun test|deno test)$/, { kind: "test", descends: true }],
  [/^(?:mocha|ava|unittest|django test|go test|cargo test|mvn|gradle)$/, { kind: "test" }],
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
  /^(?:echo|printf|cd|pwd|exit|true|false|:|set|export|unset|test|\[|rm|rimraf|mkdir|cp|mv|ln|touch|cat|tee|sleep|which|command|dirname|source|\.|shift|local|return|trap|read)$/;

export const isGlue = ({ words }: Step): boolean => GLUE.test(words[0] ?? "");

/** The program, with its subcommand where that decides what it does. */
export function toolName({ words: [program = "", ...args] }: Step): string {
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
