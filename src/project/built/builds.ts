// The builds of JavaScript packages, such as `dist` beside `src`, and whether a command makes them.

import { join, resolve } from "node:path";
import { isWithin } from "../../checkout.ts";
import { projectsOf, tsconfigOf } from "../commands/compilers.ts";
import { type Step, scriptsOf } from "../commands/steps.ts";
import { isUtility, toolOf } from "../commands/tools.ts";
import type { Folder } from "../folder.ts";
import { membersOf, packageAround, packageOf, rootOf } from "../formats/package.ts";
import { option, type Tsconfig } from "../formats/tsconfig.ts";
import { isIgnored } from "../ignored.ts";
import { importsOf } from "./scripts.ts";

const SOURCES = ["src", "source", "lib"];
const OUTPUTS = ["dist", "lib", "build", "out", "cjs", "es", "esm"];
const BUILD_SCRIPT = /^(?:build|compile)\b/;
/** What a build leaves to be run. A type checker may write other files beside these. */
export const RUNNABLE = /\.[cm]?js$/;

export interface Build {
  project: Folder;
  source: Folder;
  output: Folder;
}

export const isInBuild = (builds: Build[], path: string): boolean =>
  builds.some(({ output }) => isWithin(output.path, path));

/** `unbuild --stub` and `preconstruct dev` leave files that only lead to the source. */
function isStub({ source, output }: Build): boolean {
  const scripts = output.names.filter((name) => RUNNABLE.test(name)).slice(0, 5);
  return scripts.some((name) => importsOf(output, name).some((to) => isWithin(source.path, resolve(output.path, to))));
}

/** An output folder that is missing counts if package.json names it. */
function buildsOf(project: Folder): Build[] {
  const isMade = (name: string): boolean => [`${name}/`, join(name, "any")].some((path) => isIgnored(project, path));
  const manifest = project.text("package.json") ?? "";
  const [source] = SOURCES.flatMap((name) => (project.has(name) && !isMade(name) && project.at(name)) || []);
  if (!source) return [];
  return OUTPUTS.filter(
    (name) => (project.has(name) || new RegExp(`"(?:\\./)?${name}/`).test(manifest)) && isMade(name),
  )
    .flatMap((name) => project.at(name) ?? [])
    .map((output) => ({ project, source, output }))
    .filter((build) => !isStub(build));
}

const scriptNames = (step: Step): string[] => scriptsOf(step).map(({ name }) => name);

/** The package into whose output a tsconfig puts JavaScript. */
function emittedFor(config: Tsconfig): Folder[] {
  const { folder, compilerOptions: { noEmit, emitDeclarationOnly } = {} } = config;
  const outDir = option(config, "outDir");
  const project = packageAround(folder);
  if (!project || noEmit || emitDeclarationOnly || outDir === undefined) return [];
  const output = resolve(folder.path, outDir);
  return OUTPUTS.some((name) => isWithin(join(project.path, name), output)) ? [project] : [];
}

function builtIn(step: Step): Folder[] {
  const byName = scriptNames(step).some((name) => BUILD_SCRIPT.test(name)) ? packageAround(step.folder) : undefined;
  const byCompiler = step.words.includes("--noEmit") ? [] : projectsOf(step).flatMap(emittedFor);
  return byName ? [byName, ...byCompiler] : byCompiler;
}

/** The folders of the packages that these steps build, each with those inside it. */
export const builtBy = (steps: Step[]): string[] => [...new Set(steps.flatMap(builtIn).map(({ dir }) => dir))];

/** A runner that is not known shows by the name of its script. */
export function runsTests(step: Step): boolean {
  const tool = toolOf(step);
  if (tool) return tool.kind === "test" && tool.language === "js";
  const isNamedSo = [...scriptNames(step), ...step.words].some((name) => /(?<![a-z])(?:test|spec)s?\b/.test(name));
  return isNamedSo && !isUtility(step) && builtIn(step).length === 0;
}

/** The builds that the tests and type checks of these steps could import, but for those of the packages in `built`. */
export function unmadeBuilds(steps: Step[], built: string[]): Build[] {
  const importing = steps.filter((step) => runsTests(step) || tsconfigOf(step));
  const own = importing.flatMap(({ folder }) => packageAround(folder) ?? []);
  const projects = new Set(own.flatMap((project) => [project, ...membersOf(rootOf(project))]));
  return [...projects].filter((project) => !project.lineage.some(({ dir }) => built.includes(dir))).flatMap(buildsOf);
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
