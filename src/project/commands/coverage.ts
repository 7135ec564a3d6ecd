// Whether a check looks at a source file at all. In doubt it does.

import { basename, dirname, extname, posix } from "node:path";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import { type Folder, perFolder } from "../folder.ts";
import { listsFile } from "../formats/tsconfig.ts";
import { compilesNoFile, tsconfigOf } from "./compilers.ts";
import { skipsGoFile } from "./go-files.ts";
import { isStrayRustFile } from "./rust-files.ts";
import type { Step } from "./steps.ts";
import { isGlue, type Language, toolOf } from "./tools.ts";

const EXTENSIONS: Record<Language, RegExp> = {
  js: /^\.(?:[cm]?[jt]sx?|vue|svelte|astro)$/,
  python: /^\.pyi?$/,
  go: /^\.go$/,
  rust: /^\.rs$/,
  jvm: /^\.(?:java|kts?|scala|groovy)$/,
};
/** Source that only a program which is not known can check. */
const OTHER_SOURCE = /^\.(?:c|cc|cpp|cxx|h|hpp|cs|swift|rb|php|exs?|dart|zig|lua|hs|ml)$/;
const BUILDS_C = /^(?:go|rust)$/;
const MANIFESTS = ECOSYSTEMS.flatMap(({ manifests = [] }) => manifests);

const isWithin = (inner: Folder, outer: Folder): boolean => inner.lineage.includes(outer);

const projectOf = (folder: Folder): Folder =>
  folder.lineage.find((above) => above.has(...MANIFESTS)) ?? folder.tree.top;

const settingsOf = perFolder((project) =>
  project.names
    .filter((name) => MANIFESTS.includes(name) || /^tsconfig.*\.json$|\.config\.[cm]?[jt]s$/.test(name))
    .map((name) => project.text(name))
    .join("\n"),
);

/** The projects that one names: by a path in its settings, or as members of its workspace. */
const neededBy = perFolder((project): Folder[] => {
  const settings = settingsOf(project);
  const paths = [...settings.matchAll(/["'\s:](\.\.?\/[\w@./-]*\w)/g)].flatMap(
    ([, path = ""]) => project.at(path) ?? [],
  );
  const members = project.lineage.flatMap((root) => ECOSYSTEMS.flatMap(({ members }) => members?.(root) ?? []));
  const words = new Set(settings.match(/[\w@./-]+/g));
  const named = members.filter((member) => words.has(nameOf(member)));
  return [...paths.map(projectOf).filter((other) => !isWithin(project, other)), ...named];
});

const nameOf = perFolder((project) => /"name"\s*:\s*"(.*?)"/.exec(settingsOf(project))?.[1] ?? basename(project.path));

function dependsOn(project: Folder, other: Folder): boolean {
  const found = new Set([project]);
  for (const one of found) for (const next of neededBy(one)) found.add(next);
  // Cargo, uv, Maven and Gradle name a sibling without its path.
  const isNamed = (one: Folder): boolean =>
    settingsOf(one)
      .split(/[^\w-]+/)
      .includes(basename(other.path));
  return found.has(other) || (!other.has("package.json", "go.mod") && [...found].some(isNamed));
}

/** The folders that a step is pointed at. */
function scopesOf(step: Step): Folder[] {
  const config = tsconfigOf(step);
  const from = config?.folder ?? step.folder;
  const paths = config ? [...(config.include ?? []), ...(config.files ?? [])] : step.words.slice(1);
  const folders = paths.flatMap((path) => {
    const folder = from.at(path.replace(/[^/]*[*{].*|\.\.\.$/, "") || ".");
    const isThere = folder?.ancestors[0]?.children.includes(folder) ?? folder !== undefined;
    return folder && isThere && !path.startsWith("-") ? folder : [];
  });
  // Of a program that is not known, an argument may as well be where it puts its output.
  return folders.length > 0 && toolOf(step) ? folders : [from, ...folders];
}

function readsLanguage(step: Step, extension: string): boolean {
  const tool = toolOf(step);
  if (!tool?.language) return !tool;
  return EXTENSIONS[tool.language].test(extension) || (BUILDS_C.test(tool.language) && /^\.[ch]/.test(extension));
}

function readsFolder(step: Step, folder: Folder): boolean {
  const project = projectOf(folder);
  // Go's commands stop at another module.
  const descends = toolOf(step)?.language !== "go" || !project.has("go.mod");
  return scopesOf(step).some((scope) => (descends && isWithin(folder, scope)) || dependsOn(projectOf(scope), project));
}

/** In its own project, a linter or a type checker of JavaScript or Python looks only where it is pointed. */
function isPointedAway(step: Step, file: string, folder: Folder): boolean {
  const { kind = "test", language = "" } = toolOf(step) ?? {};
  const config = tsconfigOf(step);
  const from = config?.folder ?? step.folder;
  if (kind === "test" || !/^(?:js|python)$/.test(language) || projectOf(folder) !== projectOf(from)) return false;
  const path = posix.relative(from.dir, file);
  if (config) return !listsFile(config, path);
  const operands = step.words.slice(1).map((word) => posix.normalize(word));
  const hasFilesOrGlobs = operands.some((word) => word === path || /[*{]/.test(word));
  return !hasFilesOrGlobs && !scopesOf(step).some((scope) => isWithin(folder, scope));
}

/** Go and Cargo leave some files of a project out of its build, and say nothing of them. */
function isLeftUnbuilt(step: Step, file: string, folder: Folder): boolean {
  const language = toolOf(step)?.language;
  if (language === "go" && file.endsWith(".go")) return skipsGoFile(step, folder, basename(file));
  return language === "rust" && file.endsWith(".rs") && isStrayRustFile(folder, basename(file));
}

export const isSourceFile = (file: string): boolean =>
  [...Object.values(EXTENSIONS), OTHER_SOURCE].some((pattern) => pattern.test(extname(file)));

/** Whether any of a check's steps covers a file's language and its project. `file` counts from the top of the checkout. */
export function coversFile(steps: Step[], file: string): boolean {
  const extension = extname(file);
  const folder = steps[0]?.folder.tree.top.at(dirname(file));
  if (!isSourceFile(file) || !folder) return true;
  return steps
    .filter((step) => !isGlue(step) && !compilesNoFile(step))
    .filter((step) => readsLanguage(step, extension) && readsFolder(step, folder))
    .some((step) => !isPointedAway(step, file, folder) && !isLeftUnbuilt(step, file, folder));
}
