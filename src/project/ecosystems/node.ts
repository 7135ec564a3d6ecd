import { sortWords, valuesOf } from "../commands/words.ts";
import { byName, type Ecosystem, type Script } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { managerOf, membersOf, packageOf } from "../formats/package.ts";
import { matcher } from "../workspaces.ts";
import { installer, launcher } from "./node-install.ts";
import { calls, launches } from "./node-runners.ts";

const PROJECT = /^--project$/;

function script(folder: Folder, name: string, source: string): Script {
  const manager = managerOf(folder);
  const { name: packageName, wireit } = packageOf(folder) ?? {};
  const wired = source === "wireit" ? wireit?.[name] : undefined;
  return {
    name,
    title: `${manager} ${name}${packageName ? ` (${packageName})` : ""}`,
    desc: source,
    cmd: [manager, "run", name],
    folder,
    shell: () => [wired ? (wired.command ?? "") : source],
    needs: () => [`pre${name}`, `post${name}`, ...(wired?.dependencies ?? []).map(String)],
  };
}

function usesBrowser(args: string[], folder: Folder): boolean {
  const configs = folder.names.filter((name) => /^(?:vite|vitest|jest)\.(?:config|workspace)\./.test(name));
  const setting = /\bbrowser:\s*\{[^}]{0,500}\benabled:\s*true|jest-(?:puppeteer|playwright)/;
  const chosen = valuesOf(sortWords(args, PROJECT), PROJECT).map(matcher);
  // A setting belongs to the project whose name stands before it.
  const parts = configs.flatMap((name) => folder.text(name)?.split(/(?=\bname:\s*["'])/) ?? []);
  return parts
    .filter((part) => setting.test(part))
    .map((part) => /^name:\s*["'](.*?)["']/.exec(part)?.[1])
    .some((name) => name === undefined || chosen.length === 0 || chosen.some((fits) => fits(name)));
}

export const node: Ecosystem = {
  name: "npm",
  language: "js",
  manifests: ["package.json"],
  installer,
  launcher: (folder, program) => (/^(?:node|bun|deno)$/.test(program) ? [program] : launcher(folder, program)),
  scripts: perFolder((folder) => {
    // People keep comments among their scripts, under names such as "//".
    const entries = Object.entries(packageOf(folder)?.scripts ?? {}).filter(([name]) => !name.startsWith("//"));
    return byName(
      entries.flatMap(([name, source]) => (typeof source === "string" ? script(folder, name, source) : [])),
    );
  }),
  members: membersOf,
  calls,
  launches,
  usualNames: {
    types: [
      ...["typecheck", "type-check", "type:check", "check-types", "check:types", "types:check", "test:types"],
      ...["test:typecheck", "lint:types", "lint:tsc", "check:tsc", "ts:check", "types", "tsc"],
    ],
    lint: ["lint", "lint:check", "lint:ci", "check:lint", "test:lint", "lint:js", "lint:eslint", "eslint"],
    test: [
      ...["test", "test:unit", "test:run", "test:ci", "test:node", "test-unit", "unit", "tests", "unit-test"],
      ...["test:vitest", "test:jest", "test:mocha", "vitest", "jest", "mocha"],
    ],
    check: ["check"],
  },
  hazard: ([program = "", ...args], folder) =>
    /^(?:vitest|jest)$/.test(program) && usesBrowser(args, folder) ? "drives a browser" : undefined,
};
