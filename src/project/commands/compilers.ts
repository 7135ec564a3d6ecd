// Which files a run of TypeScript's compiler looks at.

import { closureOf, hasSources, type Tsconfig, tsconfigAt } from "../formats/tsconfig.ts";
import type { Step } from "./steps.ts";
import { sortWords, valuesOf } from "./words.ts";

const PROJECT = /^(?:-p|--project)$/;
const BUILD = /^(?:-b|--build)$/;

/** The tsconfig that alone decides what a step compiles. There is none with `--build`, or where it names its files. */
export function tsconfigOf({ words: [program = "", ...args], folder }: Step): Tsconfig | undefined {
  if (!/^(?:tsc|tsgo|vue-tsc)$/.test(program)) return undefined;
  if (args.some((arg) => BUILD.test(arg) || /\.[cm]?[jt]sx?$/.test(arg))) return undefined;
  const [project] = valuesOf(sortWords(args, PROJECT), PROJECT);
  if (project !== undefined) return tsconfigAt(folder, project);
  const nearest = folder.lineage.find((above) => above.has("tsconfig.json"));
  return nearest && tsconfigAt(nearest, ".");
}

/** Every tsconfig that a step compiles, which with `--build` takes in those that they refer to. */
export function projectsOf(step: Step): Tsconfig[] {
  const [program, ...args] = step.words;
  if (program !== "tsc" || !args.some((arg) => BUILD.test(arg))) return [tsconfigOf(step) ?? []].flat();
  const named = args.filter((arg) => !arg.startsWith("-"));
  const asked = (named.length > 0 ? named : ["."]).flatMap((path) => tsconfigAt(step.folder, path) ?? []);
  return step.folder.attempt(".", () => asked.flatMap(closureOf)) ?? [];
}

/** On a tsconfig that only lists others, as Vite's does, `tsc --noEmit` passes whatever the code is. */
export function compilesNoFile(step: Step): boolean {
  const config = tsconfigOf(step);
  return config !== undefined && !hasSources(config);
}
