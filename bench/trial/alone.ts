// The command that a developer would type to run one file of tests. It shares nothing with the product's own choice.

import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { $ } from "bun";

type Read = (file: string) => string;

const JS_RUNNERS = {
  vitest: "vitest run --coverage.enabled=false",
  jest: "jest --coverage=false --runTestsByPath",
  mocha: "mocha",
};

function javascript(file: string, read: Read): string {
  const { devDependencies = {} } = JSON.parse(read("package.json") || "{}");
  const [, command] = Object.entries(JS_RUNNERS).find(([name]) => name in devDependencies) ?? [];
  return `${command ? `node_modules/.bin/${command}` : "node --test"} ${$.escape(file)}`;
}

function python(file: string, read: Read): string {
  const usesPytest = [file, "pyproject.toml", "setup.cfg", "tox.ini"].some((name) => read(name).includes("pytest"));
  return `PATH=.venv/bin:$PATH python3 -m ${usesPytest ? "pytest" : "unittest"} ${$.escape(file)}`;
}

function go(file: string, read: Read): string {
  const names = [...read(file).matchAll(/^func ((?:Test|Example|Fuzz)\w*)/gm)].map(([, name]) => name);
  return `go test -count=1 -run '^(${names.join("|")})$' ${$.escape(`./${dirname(file)}`)}`;
}

const COMMANDS: [RegExp, (file: string, read: Read) => string][] = [
  [/\.(?:test|spec)\.[cm]?[jt]sx?$|^test\/.*\.[cm]?js$/, javascript],
  [/(?:^|\/)test_\w+\.py$|_test\.py$/, python],
  [/_test\.go$/, go],
  [/^tests\/\w+\.rs$/, (file) => `cargo test --test ${basename(file, ".rs")}`],
  [/\/\w+Test\.java$/, (file) => `mvn --batch-mode test -Dtest=${basename(file, ".java")}`],
];

export const isTestFile = (file: string): boolean => COMMANDS.some(([pattern]) => pattern.test(file));

export function commandFor(dir: string, file: string): string {
  const read: Read = (name) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), "utf8") : "");
  const [, command] = COMMANDS.find(([pattern]) => pattern.test(file)) ?? [];
  if (!command) throw new Error(`${file} is no test file of a runner that the trial knows.`);
  return command(file, read);
}
