// The builds of JavaScript packages, such as `dist` beside `src`, and whether a command makes them.

import { basename, join, resolve } from "node:path";
import { isWithin } from "../../checkout.ts";
import { tsconfigOf } from "../commands/compilers.ts";
import type { Step } from "../commands/steps.ts";
import { isUtility, toolOf } from "../commands/tools.ts";
import type { Folder } from "../folder.ts";
import { membersOf, packageAround, packageOf, rootOf } from "../formats/package.ts";
import { isIgnored } from "../ignored.ts";
import { importsOf } from "./scripts.ts";

const OUTPUT = /^(?:dist|lib|build|out|cjs|esm?)$/;
const BUILD_SCRIPT = /^(?:build|compile)\b/;
/** What a build leaves to be run. A type checker may write other files beside these. */
export const RUNNABLE = /\.[cm]?js$/;

export interface Build {
  project: Folder;
  source: Folder;
  output: Folder;
}

/** `unbuild --stub` and `preconstruct dev` leave files that only lead to the source. */
function isStub({ source, output }: Build): boolean {
  const scripts = output.names.filter((name) => RUNNABLE.test(name)).slice(0, 5);
  return scripts.some((name) => importsOf(output, name).some((to) => isWithin(source.path, resolve(output.path, to))));
}

function buildsOf(project: Folder): Build[] {
  const { children } = project;
  const isMade = ({ path }: Folder): boolean => [`${path}/`, join(path, "any")].some((one) => isIgnored(project, one));
  const source = children.findLast((child) => /^(?:lib|source|src)$/.test(basename(child.path)) && !isMade(child));
  const outputs = children.filter((child) => OUTPUT.test(basename(child.path)) && isMade(child));
  return source ? outputs.map((output) => ({ project, source, output })).filter((build) => !isStub(build)) : [];
}

const scriptNames = ({ via }: Step): string[] => via.flatMap((one) => (typeof one === "string" ? [] : one.name));

const isBuilding = (step: Step): boolean =>
  scriptNames(step).some((name) => BUILD_SCRIPT.test(name)) ||
  (step.words[0] === "tsc" && !step.words.includes("--noEmit") && !tsconfigOf(step)?.compilerOptions?.noEmit);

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
