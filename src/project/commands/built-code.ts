// Which tests run on a JavaScript package's build, such as `../dist/index.js`, and not on its source.

import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { isWithin } from "../../checkout.ts";
import { type Folder, perFolder } from "../folder.ts";
import { membersOf, packageOf, rootOf } from "../formats/package.ts";
import { isIgnored } from "../ignored.ts";
import type { Step } from "./steps.ts";
import { isUtility, toolOf } from "./tools.ts";

const OUTPUT = /^(?:dist|lib|build|out|cjs|esm?)$/;
const BUILD_SCRIPT = /^(?:build|compile)\b/;
const IMPORT = /^\s*(?:import|export) type [^;"']*["'].*|(?:from|import|require|jiti)[ (]+["']([^"'\n]+)["']/gm;
const SCRIPT_ENDING = /\.[cm]?[jt]sx?$/;
const ENDINGS = [".ts", ".js", ".tsx", ".jsx", ".mts", ".mjs", ".cts", ".cjs"];
const CONFIG = /^(?:vite|vitest|jest|tsconfig|babel|\.mocharc)\b|^package\.json$/;
/** How a project has a package's name lead to its source. */
const REDIRECTION = /\balias\b|moduleNameMapper|"paths"|tsconfig-?paths|conditions/i;

const Entries = v.object({ main: v.optional(v.unknown()), exports: v.optional(v.unknown()) });

export interface Build {
  project: Folder;
  source: Folder;
  output: Folder;
}

const packageAround = (folder: Folder): Folder | undefined => folder.lineage.find((one) => one.has("package.json"));

const importsOf = (folder: Folder | undefined, name: string): string[] =>
  [...(folder?.text(name) ?? "").matchAll(IMPORT)].flatMap(([, path]) => path ?? []);

/** The file that a relative import names. */
function fileOf(from: Folder, path: string): string | undefined {
  if (!path.startsWith(".")) return undefined;
  const base = resolve(from.path, path).replace(SCRIPT_ENDING, "");
  const names = [base, join(base, "index")].flatMap((stem) => ENDINGS.map((ending) => stem + ending));
  return names.find((name) => from.attempt(name, () => statSync(name, { throwIfNoEntry: false })?.isFile()));
}

function isNameOf(project: Folder, path: string): boolean {
  const name = packageOf(project)?.name;
  return name !== undefined && `${path}/`.startsWith(`${name}/`);
}

/** `unbuild --stub` and `preconstruct dev` leave files that only lead to the source. */
function isStub({ source, output }: Build): boolean {
  const scripts = output.names.filter((name) => SCRIPT_ENDING.test(name) && !/\.d\.\w+$/.test(name)).slice(0, 5);
  return scripts.some((name) => importsOf(output, name).some((to) => isWithin(source.path, resolve(output.path, to))));
}

function buildsOf(project: Folder): Build[] {
  const { children } = project;
  const isMade = ({ path }: Folder): boolean => isIgnored(project, `${path}/`);
  const source = children.findLast((child) => /^(?:lib|source|src)$/.test(basename(child.path)) && !isMade(child));
  const outputs = children.filter((child) => OUTPUT.test(basename(child.path)) && isMade(child));
  return source ? outputs.map((output) => ({ project, source, output })).filter((build) => !isStub(build)) : [];
}

const scriptNames = ({ via }: Step): string[] => via.flatMap((one) => (typeof one === "string" ? [] : one.name));

const isBuilding = (step: Step): boolean =>
  scriptNames(step).some((name) => BUILD_SCRIPT.test(name)) ||
  (step.words[0] === "tsc" && !step.words.includes("--noEmit"));

/** The packages whose tests these steps run. A runner that is not known shows by the name of its script. */
export function testedPackages(steps: Step[]): Folder[] {
  const testing = steps.filter((step) => {
    const tool = toolOf(step);
    if (tool) return tool.kind === "test" && tool.language === "js";
    const isNamedSo = [...scriptNames(step), ...step.words].some((name) => /(?<![a-z])(?:test|spec)s?\b/.test(name));
    return isNamedSo && !isUtility(step);
  });
  return [...new Set(testing.flatMap(({ folder }) => packageAround(folder) ?? []))];
}

/** The builds that the tests of these steps could import, and that none of the steps makes. */
export function unmadeBuilds(steps: Step[]): Build[] {
  const builders = steps.filter(isBuilding).flatMap(({ folder }) => packageAround(folder) ?? []);
  const projects = new Set(testedPackages(steps).flatMap((tested) => [tested, ...membersOf(rootOf(tested))]));
  return [...projects].filter((project) => !project.lineage.some((one) => builders.includes(one))).flatMap(buildsOf);
}

/** The script that makes all of these builds: that of the nearest package around them that has one. */
export function buildScriptOf([first, ...others]: Build[]): { folder: Folder; name: string } | undefined {
  const around = first?.project.lineage.filter((one) => others.every(({ project }) => project.lineage.includes(one)));
  const scripts = around?.flatMap((folder) => {
    const names = Object.keys(packageOf(folder)?.scripts ?? {}).filter((name) => BUILD_SCRIPT.test(name));
    return names.sort().map((name) => ({ folder, name }));
  });
  return scripts?.[0];
}

/** Packages often share a part of their configuration, as a file or as a package of the workspace. */
function redirectsIn(folder: Folder, config: string): boolean {
  const paths = importsOf(folder, config);
  const shared = paths.flatMap((path) => fileOf(folder, path) ?? []);
  return (
    [config, ...shared].some((file) => REDIRECTION.test(folder.text(file) ?? "")) ||
    membersOf(rootOf(folder)).some((member) => paths.some((path) => isNameOf(member, path)))
  );
}

const mayRedirect = perFolder((folder): boolean =>
  folder.lineage.some((one) => one.names.some((name) => CONFIG.test(name) && redirectsIn(one, name))),
);

const entriesOf = perFolder((project) => JSON.stringify(project.manifest("package.json", "json", Entries) ?? {}));

/** Whether an import, which a file in `from` has, leads into a build. */
function leadsInto({ project, output }: Build, from: Folder, path: string): boolean {
  const isEntry = (): boolean => new RegExp(`"(?:\\./)?${basename(output.path)}[/"]`).test(entriesOf(project));
  if (path.startsWith(".")) {
    const target = resolve(from.path, path);
    return isWithin(output.path, target) || (target === project.path && isEntry());
  }
  const isNamed = isNameOf(project, path) && !/\/src\b|\.json$/.test(path);
  return isNamed && isEntry() && !mayRedirect(packageAround(from) ?? from);
}

/** Those of these files that import one of the builds, by themselves or through other files. Paths are full ones. */
export function importersOf(builds: Build[], files: string[]): Map<string, Build> {
  const found = new Map<string, Build>();
  const importedBy = new Map<string, string[]>(files.map((file) => [file, []]));
  for (const file of importedBy.keys()) {
    const from = builds[0]?.project.at(dirname(file));
    if (!from) continue;
    const paths = importsOf(from, basename(file));
    const build = builds.find((one) => isWithin(one.output.path, file) || paths.some((to) => leadsInto(one, from, to)));
    if (build) found.set(file, build);
    for (const next of build ? [] : paths.flatMap((to) => fileOf(from, to) ?? []))
      importedBy.set(next, [...(importedBy.get(next) ?? []), file]);
  }
  for (const [file, build] of found)
    for (const user of importedBy.get(file) ?? []) found.set(user, found.get(user) ?? build);
  const asked = new Set(files);
  return new Map([...found].filter(([file]) => asked.has(file)));
}
