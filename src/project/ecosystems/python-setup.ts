// What a Python project's files say about its packages, its dependencies and where its programs are.

import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import * as v from "valibot";
import { type Folder, perFolder } from "../folder.ts";
import { Table } from "../formats/manifest.ts";

export const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "manage.py"];
export const Ruff = v.object({ fix: v.optional(v.boolean()), "fix-only": v.optional(v.boolean()) });
const Tools = v.object({ ruff: v.optional(Ruff), mypy: Table, pyright: Table, pytest: Table });

export const toolsOf = perFolder((folder) =>
  folder.has("pyproject.toml")
    ? folder.manifest("pyproject.toml", "toml", v.object({ tool: v.optional(Tools) }))?.tool
    : undefined,
);

/** The text of those of these files that are here. */
const textOf = (folder: Folder | undefined, files: RegExp): string =>
  folder?.names.flatMap((name) => (files.test(name) && folder.text(name)) || []).join("\n") ?? "";

export const settings = perFolder((folder) =>
  textOf(folder, /^(?:pyproject\.toml|setup\.cfg|\.?(?:tox|pytest|mypy)\.(?:ini|toml))$/),
);

export const requirements = perFolder((folder) => {
  const here = textOf(folder, /^(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|Pipfile|.*requirements.*\.txt)$/);
  const apart = folder.children.find(({ path }) => basename(path) === "requirements");
  return `${here}\n${textOf(apart, /\.txt$/)}`;
});

/** Installers take `Foo.Bar` and `foo-bar` for the same package. */
export const normalName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "_");

const Named = v.optional(v.object({ name: v.optional(v.string()) }));
const Names = v.object({ project: Named, tool: v.optional(v.object({ poetry: Named })) });
const NAMES: [file: string, name: RegExp][] = [
  ["setup.cfg", /^\[metadata\](?:(?!^\[).)*?^name\s*[=:]\s*([\w.-]+)/ms],
  ["setup.py", /\bsetup\(.*?\bname\s*=\s*["']([\w.-]+)/s],
];

/** The name under which the project is installed, in its normal form. */
export const distributionOf = perFolder((folder) => {
  const { project, tool } = folder.manifest("pyproject.toml", "toml", Names) ?? {};
  const inSetup = NAMES.map(([file, pattern]) => pattern.exec(folder.text(file) ?? "")?.[1]);
  const name = [project?.name, tool?.poetry?.name, ...inSetup].find(Boolean);
  return name && normalName(name);
});

const NOT_THE_PRODUCT = /^(?:tests?|testing|docs?|examples?|benchmarks?|scripts|tools)$/;

/** The project's own importable packages, here or in `src`. */
export function packagesOf(folder: Folder): Folder[] {
  const homes = [folder, ...folder.children.filter(({ path }) => basename(path) === "src")];
  return homes
    .flatMap(({ children }) => children)
    .filter(({ path }) => /^\w+$/.test(basename(path)) && !NOT_THE_PRODUCT.test(basename(path)))
    .filter(({ path }) => existsSync(join(path, "__init__.py")));
}

/** The words that start one of the project's tools. */
export function runner(folder: Folder, tool: string): string[] {
  for (const above of folder.lineage) {
    // A plain `uv run` may rewrite the lock and download packages.
    if (above.has("uv.lock")) return ["uv", "run", "--no-sync", tool];
    const venv = above.find(".venv", "venv");
    const program = venv && join(above.path, venv, "bin", tool);
    // ruff and pyright work from anywhere. The others have to import the project's packages.
    if (program && (existsSync(program) || /^(?:pytest|mypy|python3)$/.test(tool)))
      return [relative(folder.path, program)];
    if (above.has("poetry.lock")) return ["poetry", "run", tool];
  }
  return [tool];
}
