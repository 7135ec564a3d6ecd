// What a result rests on besides the files: the installed dependencies, the programs, and the variables that tools read.

import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { realPath } from "../checkout.ts";
import { digest } from "../digest.ts";
import { stat } from "../edits/files.ts";
import type { TreeState } from "../edits/working-tree.ts";
import type { Environment } from "../tasks/environment.ts";
import type { Check } from "./config.ts";

const READ_BY_TOOLS = new RegExp(
  `^(?:${[
    "NODE_(?:OPTIONS|ENV|PATH)|(?:VITEST|VITE|JEST|MOCHA|BABEL|TS_NODE|ESLINT)_\\w+|BUN_OPTIONS",
    "PYTHON(?:PATH|HOME|WARNINGS|OPTIMIZE|HASHSEED|UTF8)|(?:PYTEST|DJANGO|RUFF)_\\w+|MYPYPATH|VIRTUAL_ENV|CONDA_PREFIX",
    "GO(?:FLAGS|OS|ARCH|ROOT|WORK|TOOLCHAIN|EXPERIMENT|DEBUG)|CGO_\\w+",
    "RUST(?:DOC)?FLAGS|RUSTC|RUSTUP_TOOLCHAIN|CARGO_(?:BUILD|PROFILE|TARGET)_\\w+",
    "JAVA_(?:HOME|TOOL_OPTIONS)|MAVEN_(?:OPTS|ARGS)|CLASSPATH",
    "CC|CXX|(?:C|CXX|CPP|LD)FLAGS|LD_(?:LIBRARY_PATH|PRELOAD)|TZ|LC_ALL|DATABASE_URL",
  ].join("|")})$`,
);
/** The programs that a script starts in a project with such a file. */
const TOOLCHAINS: [manifest: string, programs: string[]][] = [
  ["package.json", ["node"]],
  ["pyproject.toml", ["python3", "pytest"]],
  ["setup.py", ["python3", "pytest"]],
  ["go.mod", ["go"]],
  ["Cargo.toml", ["cargo"]],
  ["pom.xml", ["java"]],
];

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** A package manager may link one file into many projects, which changes its change time and nothing else. */
function versionOf(path: string): string {
  const { ino, size, mtimeMs } = stat(path) ?? {};
  return `${path} ${ino} ${size} ${mtimeMs}`;
}

/** Folders that begin with a dot are caches. A link leads to a store, or to a package of the checkout. */
function nodePackages(folder: string): string[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    if (name.startsWith(".")) return [];
    if (name.startsWith("@")) return nodePackages(path);
    const isLink = stat(path, lstatSync)?.isSymbolicLink();
    return isLink ? `${name} ${readlinkSync(path)} ${existsSync(path)}` : versionOf(join(path, "package.json"));
  });
}

/** The name of a package's record has its version. */
function pythonPackages(prefix: string): string[] {
  const versions = namesIn(join(prefix, "lib")).filter((name) => name.startsWith("python"));
  return versions.flatMap((name) =>
    namesIn(join(prefix, "lib", name, "site-packages")).filter((one) => one !== "__pycache__"),
  );
}

/** Those in the folders that git ignores. */
export function dependenciesIn(home: string, { repositories }: TreeState): string {
  const ignored = [...repositories].flatMap(([prefix, { unseen }]) => unseen.map((path) => join(home, prefix, path)));
  // A virtual environment ignores its own content, and git then lists that in place of the folder.
  const folders = ignored.map((path) => (basename(path) === "pyvenv.cfg" ? dirname(path) : path));
  const packages = folders.flatMap((folder) => {
    if (basename(folder) === "node_modules") return [versionOf(join(folder, ".modules.yaml")), ...nodePackages(folder)];
    return existsSync(join(folder, "pyvenv.cfg")) ? pythonPackages(folder) : [];
  });
  return digest(packages.filter((line) => !line.endsWith(" undefined")).join("\n"));
}

export function environmentOf(home: string, { cmd, dir, allow = [] }: Check, env: Environment): string {
  const cwd = resolve(home, dir);
  const isHere = (manifest: string): boolean => [cwd, home].some((folder) => existsSync(join(folder, manifest)));
  const names = [cmd[0] ?? "", ...TOOLCHAINS.flatMap(([manifest, programs]) => (isHere(manifest) ? programs : []))];
  const programs = names.flatMap((name) => {
    const folders = name.includes("/") ? [""] : (env.PATH ?? "").split(delimiter);
    return folders.map((folder) => resolve(cwd, folder, name)).find((path) => stat(path)?.isFile()) ?? [];
  });
  // A script of the checkout is content.
  const installed = programs.map(realPath).filter((path) => !path.startsWith(`${home}/`));
  const pythons = programs.filter((path) => /^py(?:thon|test)/.test(basename(path)));
  const variables = Object.entries(env).filter(([name]) => READ_BY_TOOLS.test(name));
  return digest(
    JSON.stringify([
      installed.map(versionOf),
      pythons.map((path) => pythonPackages(join(path, "../.."))),
      variables.sort(),
      ...allow,
    ]),
  );
}
