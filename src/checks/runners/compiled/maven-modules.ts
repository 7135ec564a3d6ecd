// The modules of a Maven build, and what they have in their `target` folders.

import { type Dirent, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin, realPath } from "../../../checkout.ts";
import { parsePathspec } from "../../../edits/pathspec.ts";
import type { Step } from "../../../project/commands/steps.ts";
import type { RunSetting } from "../runner.ts";

/** The folders of `target` that have no reports, and may have very many files. */
const COMPILED = /^(?:(?:test-)?classes|generated-.*|it|site|maven-status|node_modules)$/;
const MAX_REPORT_DEPTH = 3;

const entriesOf = (folder: string): Dirent[] =>
  statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder, { withFileTypes: true }) : [];

const folderOf = (path: string): string => realPath(path.endsWith(".xml") ? dirname(path) : path);

function projectOf({ words, folder }: Step): string {
  const named = words.find((_, index) => /^(?:-f|--file)$/.test(words[index - 1] ?? ""));
  return folderOf(resolve(folder.path, named ?? "."));
}

/** Their full paths, with those that only a profile has. */
export function modulesOf({ home, cwd, steps }: RunSetting): string[] {
  const found = new Set(steps.length > 0 ? steps.map(projectOf) : [realPath(cwd)]);
  for (const module of found) {
    const pom = join(module, "pom.xml");
    if (!existsSync(pom) || !isWithin(realPath(home), module)) found.delete(module);
    else
      for (const [, path = ""] of readFileSync(pom, "utf8").matchAll(/<(?:module|subproject)>([^<]+)</g))
        found.add(folderOf(resolve(module, path.trim())));
  }
  return [...found];
}

/** Whether the `includes` and `excludes` of every module let Surefire take a class. False where we cannot read them. */
export function surefireFilterOf(modules: string[]): (type: string) => boolean {
  const settings = modules
    .flatMap((module) => readFileSync(join(module, "pom.xml"), "utf8").match(/<plugin>.*?<\/plugin>/gs) ?? [])
    .filter((plugin) => plugin.includes("maven-surefire-plugin"));
  const patternsIn = (text: string, tag: string): string[] =>
    [...text.matchAll(new RegExp(`<${tag}>\\s*([^<]*?)\\s*</`, "g"))].map(([, pattern = ""]) => pattern);
  const filters = settings.map((text) => ({
    hasOtherForm: /<(?:in|ex)cludes(?:File|>\s*[^\s<])/.test(text),
    includes: patternsIn(text, "include"),
    excludes: patternsIn(text, "exclude"),
  }));
  const isPlain = (pattern: string): boolean =>
    /^[\w/*?]+(?:\.java)?$/.test(pattern) && pattern.split(/\*+/).length < 5;
  if (
    filters.some(({ hasOtherForm, includes, excludes }) => hasOtherForm || ![...includes, ...excludes].every(isPlain))
  )
    return () => false;
  return (type) => {
    const fits = (pattern: string): boolean =>
      parsePathspec(`:(glob)**/${pattern.replace(/\.java$/, "")}`).matches(type.replaceAll(".", "/"));
    return filters.every(
      ({ includes, excludes }) => (includes.length === 0 || includes.some(fits)) && !excludes.some(fits),
    );
  };
}

/** A module's JUnit files, from any run. A project may have chosen another folder in `target` for them. */
export function reportsIn(module: string): string[] {
  const search = (folder: string, depth: number): string[] =>
    entriesOf(folder).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (!entry.isDirectory()) return /^TEST-.*\.xml$/.test(entry.name) ? path : [];
      // TestNG writes each result a second time in junitreports.
      const isSearched = depth < MAX_REPORT_DEPTH && !COMPILED.test(entry.name) && entry.name !== "junitreports";
      return isSearched ? search(path, depth + 1) : [];
    });
  return search(join(module, "target"), 0).sort();
}

/** Whether something has come to its place since `builtAt` with an older time of its own, as after `mv` or `cp -p`. */
function hasBackdated(path: string, builtAt: number): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && stats.ctimeMs > builtAt && stats.mtimeMs <= builtAt) return true;
  const inner = stats?.isDirectory() ? entriesOf(path).filter((entry) => !entry.isSymbolicLink()) : [];
  return inner.some(({ name }) => hasBackdated(join(path, name), builtAt));
}

/** The compiler's plugin passes over such a file. Without its list of inputs, it compiles the module again. */
export function forgetStaleClasses(module: string): void {
  const status = join(module, "target/maven-status/maven-compiler-plugin");
  // This runs unconfined, so it follows no link out of the module.
  if (realPath(status) !== status) return;
  for (const [goal, sources] of Object.entries({ compile: "src/main", testCompile: "src/test" })) {
    const lists = entriesOf(join(status, goal)).map(({ name }) => join(status, goal, name, "createdFiles.lst"));
    const builtAt = Math.min(...lists.filter(existsSync).map((list) => statSync(list).mtimeMs));
    if (Number.isFinite(builtAt) && hasBackdated(join(module, sources), builtAt))
      rmSync(join(status, goal), { recursive: true, force: true });
  }
}
