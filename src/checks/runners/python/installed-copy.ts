// Finds out whether tests have imported an installed copy of the project, as after `pip install .`, and not its source.

import { basename, dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import * as v from "valibot";
import { realPath } from "../../../checkout.ts";
import { changedAt, readState, stat } from "../../../edits/files.ts";
import { quote } from "../../../output/budget.ts";
import { shellLine } from "../../../output/shell.ts";
import { distributionOf, normalName } from "../../../project/ecosystems/python-setup.ts";
import { type Folder, Tree } from "../../../project/folder.ts";
import { isIgnored } from "../../../project/ignored.ts";
import { chunksOf, filesIn } from "../report-files.ts";
import type { RunSetting, Unfitness } from "../runner.ts";

interface Copy {
  /** The folder of installed packages, from which `files` count. */
  site: string;
  files: string[];
  project: Folder;
  /** When it was built from the checkout. 0 for a release, which need never have been like it. */
  builtAt: number;
}

/** The modules that the runner's processes have imported, for each folder of installed packages. */
function importsIn(scratch: string): Map<string, Set<string>> {
  const sites = new Map<string, Set<string>>();
  for (const path of filesIn(scratch, ".imports").flatMap((list) => [...chunksOf(list)].join("").split("\0"))) {
    const [, site, file] = /^(.*\/(?:site|dist)-packages)\/(.+)$/.exec(path) ?? [];
    if (site && file) sites.set(site, (sites.get(site) ?? new Set()).add(file));
  }
  return sites;
}

/** The project of the checkout that a package was installed from, by itself or through an archive that lies in it. */
function originOf(info: Folder, checkout: Tree): Pick<Copy, "project" | "builtAt"> | undefined {
  const { url } = info.manifest("direct_url.json", "json", v.object({ url: v.string() })) ?? {};
  const path = url?.startsWith("file:") && info.attempt("direct_url.json", () => realPath(fileURLToPath(url)));
  if (!path) return undefined;
  const project = checkout.folderAt(path)?.lineage.find((folder) => folder.has("pyproject.toml", "setup.py"));
  const made = stat(path)?.isFile() ? path : join(info.path, "direct_url.json");
  return project && { project, builtAt: changedAt(made, dirname(made)) };
}

/** A package is the project's own if it was installed from the checkout, or has the name of one of `projects`. */
function copiesIn(site: string, imported: Set<string>, checkout: Tree, projects: Folder[]): Copy[] {
  const infos = new Tree(site).top.children.filter(({ path }) => /\.(?:dist|egg)-info$/.test(path));
  return infos.flatMap((info): Copy[] => {
    const name = normalName(basename(info.path).replace(/(?:\.egg)?-.*/, ""));
    const origin = originOf(info, checkout);
    const project = projects.find((folder) => distributionOf(folder) === name) ?? origin?.project;
    if (!project) return [];
    const recorded = (info.text("RECORD") ?? "").split("\n").map((row) => row.replace(/,[^,]*,[^,]*$/, ""));
    // Debian's packages have no RECORD.
    const namesakes = [...imported].filter((file) => normalName(file.replace(/\/.*|\.py$/, "")) === name);
    const files = [...new Set([...recorded, ...namesakes])].filter(
      (file) => /^[^.]/.test(file) && !/\.pyc$/.test(file),
    );
    return files.some((file) => imported.has(file)) ? [{ site, files, project, builtAt: origin?.builtAt ?? 0 }] : [];
  });
}

/** Where the project keeps these files: at its top, or in a folder such as `src` or `src/python`. */
function sourceOf({ project, files }: Copy): string | undefined {
  const inside = (folder: Folder): Folder[] =>
    folder.children.filter(({ path }) => !basename(path).startsWith(".") && !isIgnored(project, `${path}/`));
  const tops = [...new Set(files.map((file) => file.replace(/\/.*/, "")))];
  const counted = [project, ...inside(project), ...inside(project).flatMap(inside)]
    .filter((folder) => folder.has(...tops))
    .map(({ path }) => ({ path, count: files.filter((file) => stat(join(path, file))?.isFile()).length }));
  return counted.sort((a, b) => b.count - a.count).find(({ count }) => count > 0)?.path;
}

/** The copy's files, and the modules that the checkout has beside them. */
function filesToCompare({ files, project }: Copy, sources: string): Set<string> {
  const folders = new Set(files.map(dirname).filter((folder) => folder !== "."));
  const beside = [...folders].flatMap(
    (folder) => project.at(join(sources, folder))?.names.map((name) => join(folder, name)) ?? [],
  );
  return new Set([...files, ...beside.filter((file) => /^(?!test_|conftest).*\.py$/.test(basename(file)))]);
}

/** A build may write, rewrite or leave out a file, as it does `_version.py`, so a difference alone does not make a copy old. */
function isOutdated({ site, builtAt, project }: Copy, sources: string, file: string): boolean {
  const [installed, source] = [join(site, file), join(sources, file)];
  if (changedAt(source, project.path) < builtAt) return false;
  if (!stat(source)) return source.endsWith(".py") && !isIgnored(project, source);
  const bytesOf = (path: string): string | undefined => readState(realPath(path)).content.split(" ").at(-1);
  return bytesOf(installed) !== bytesOf(source);
}

/** Undefined if the tests have imported no copy. Without `unfit`, each copy holds what the checkout does. */
export function installedCopy({ scratch, home, cwd, steps }: RunSetting): { unfit?: Unfitness } | undefined {
  const checkout = new Tree(realPath(home));
  const folders = [cwd, ...steps.map(({ folder }) => folder.path)];
  const projects = folders.flatMap((path) => checkout.folderAt(realPath(path))?.lineage ?? []);
  const copies = [...importsIn(scratch)].flatMap(([site, imported]) => copiesIn(site, imported, checkout, projects));
  let found: { unfit?: Unfitness } | undefined;
  for (const copy of copies) {
    const source = sourceOf(copy);
    if (!source) continue;
    found = {};
    const file = [...filesToCompare(copy, source)].find((one) => isOutdated(copy, source, one));
    if (!file) continue;
    const changed = relative(checkout.top.path, join(source, file));
    const install = shellLine(["pip", "install", "-e", copy.project.dir === "." ? "." : `./${copy.project.dir}`]);
    const note = `Its tests import a copy of the project from ${quote(dirname(join(copy.site, file)))}, which is not what the checkout has in ${quote(changed)}.`;
    const cure = `Install the project there as editable, with \`${install}\` at the top of the checkout.`;
    return { unfit: { note, cure } };
  }
  return found;
}
