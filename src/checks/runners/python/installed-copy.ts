// Finds out whether tests have imported an installed copy of the project, as after `pip install .`, and not its source.

import { basename, dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { realPath } from "../../../checkout.ts";
import { changedAt, readState, stat } from "../../../edits/files.ts";
import { quote } from "../../../output/budget.ts";
import { shellLine } from "../../../output/shell.ts";
import { distributionOf, normalName } from "../../../project/ecosystems/python-setup.ts";
import { type Folder, Tree } from "../../../project/folder.ts";
import { chunksOf, filesIn } from "../report-files.ts";
import type { RunSetting, Unfitness } from "../runner.ts";

interface Copy {
  /** The folder of installed packages, from which `files` count. */
  site: string;
  files: string[];
  project: Folder;
  /** It was built from the checkout, and did not come from an index. */
  isLocal: boolean;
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

/** The folder of the checkout that a package was installed from. For an archive, that is the project around it. */
function originOf(info: Folder, checkout: Tree): Folder | undefined {
  const url = /"url":\s*"(file:[^"]+)"/.exec(info.text("direct_url.json") ?? "")?.[1];
  const path = url && info.attempt("direct_url.json", () => realPath(fileURLToPath(url)));
  const around = path ? checkout.folderAt(path)?.lineage : undefined;
  return around?.find((folder) => folder.has("pyproject.toml", "setup.py"));
}

/** A package is the project's own if it was installed from the checkout, or has the name of one of `projects`. */
function copiesIn(site: string, imported: Set<string>, checkout: Tree, projects: Folder[]): Copy[] {
  const infos = new Tree(site).top.children.filter(({ path }) => /\.(?:dist|egg)-info$/.test(path));
  return infos.flatMap((info): Copy[] => {
    const name = normalName(basename(info.path).replace(/(?:\.egg)?-.*/, ""));
    const origin = originOf(info, checkout);
    const project = projects.find((folder) => distributionOf(folder) === name) ?? origin;
    if (!project) return [];
    const recorded = (info.text("RECORD") ?? "").split("\n").map((row) => row.replace(/,[^,]*,[^,]*$/, ""));
    // Debian's packages have no RECORD.
    const namesakes = [...imported].filter((file) => normalName(file.replace(/\/.*|\.py$/, "")) === name);
    const files = [...new Set([...recorded, ...namesakes])].filter(
      (file) => /^[^.]/.test(file) && !/\.pyc$/.test(file),
    );
    return files.some((file) => imported.has(file)) ? [{ site, files, project, isLocal: origin !== undefined }] : [];
  });
}

/** Where the project keeps these files: at its top, or in a folder such as `src`. */
function sourceOf({ project, files }: Copy): string | undefined {
  const counted = [project, ...project.children].map(({ path }) => ({
    path,
    count: files.filter((file) => stat(join(path, file))?.isFile()).length,
  }));
  return counted.sort((a, b) => b.count - a.count).find(({ count }) => count > 0)?.path;
}

/** A build may write or rewrite a file, as it does `_version.py`, so a difference alone does not make a copy old. */
function isOutdated({ site, isLocal, project }: Copy, sources: string, file: string): boolean {
  const [installed, source] = [join(site, file), join(sources, file)];
  const isNewer = changedAt(source, project.path) >= changedAt(installed, site);
  if (!stat(source)) return source.endsWith(".py") && isNewer;
  const bytesOf = (path: string): string | undefined => readState(realPath(path)).content.split(" ").at(-1);
  return (isNewer || !isLocal) && bytesOf(installed) !== bytesOf(source);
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
    const file = copy.files.find((one) => isOutdated(copy, source, one));
    if (!file) continue;
    const changed = relative(checkout.top.path, join(source, file));
    const install = shellLine(["pip", "install", "-e", copy.project.dir === "." ? "." : `./${copy.project.dir}`]);
    const note = `Its tests import a copy of the project from ${quote(dirname(join(copy.site, file)))}, which is not what the checkout has in ${quote(changed)}.`;
    const cure = `Install the project there as editable, with \`${install}\` at the top of the checkout.`;
    return { unfit: { note, cure } };
  }
  return found;
}
