import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import * as v from "valibot";
import type { Custom, Ecosystem } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { Table } from "../formats/manifest.ts";

const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
const Ruff = v.object({ fix: v.optional(v.boolean()), "fix-only": v.optional(v.boolean()) });
const Tools = v.object({ ruff: v.optional(Ruff), mypy: Table, pyright: Table, pytest: Table });

const toolsOf = perFolder((folder) =>
  folder.has("pyproject.toml")
    ? folder.manifest("pyproject.toml", "toml", v.object({ tool: v.optional(Tools) }))?.tool
    : undefined,
);

const ruffOf = perFolder((folder) => {
  const file = folder.find(".ruff.toml", "ruff.toml");
  return file ? folder.manifest(file, "toml", Ruff) : toolsOf(folder)?.ruff;
});

/** The text of those of these files that are here. */
const textOf = (folder: Folder, files: RegExp): string =>
  folder.names.flatMap((name) => (files.test(name) && folder.text(name)) || []).join("\n");
const settings = perFolder((folder) =>
  textOf(folder, /^(?:pyproject\.toml|setup\.cfg|\.?(?:tox|pytest|mypy)\.(?:ini|toml))$/),
);
const requirements = perFolder((folder) =>
  textOf(folder, /^(?:pyproject\.toml|setup\.(?:py|cfg)|.*requirements.*\.txt)$/),
);

function runner(folder: Folder, tool: string): string[] {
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

function mypyArguments(folder: Folder): string[] | undefined {
  const section = settings(folder)
    .split(/^(?=\[)/m)
    .find((part) => part.startsWith("[mypy]"));
  const table = toolsOf(folder)?.mypy;
  if (section === undefined && !table) return undefined;
  const keys = section?.match(/^\w+/gm) ?? Object.keys(table ?? {});
  return keys.some((key) => /^(?:files|packages|modules)$/.test(key)) ? [] : [folder.find("src") ?? "."];
}

function usesPytest(folder: Folder): boolean {
  if (toolsOf(folder)?.pytest || folder.has("pytest.ini", ".pytest.ini", "pytest.toml")) return true;
  if (/^\[(?:tool:)?pytest\]/m.test(settings(folder))) return true;
  const tests = folder.find("tests", "test");
  if (!folder.has(...MANIFESTS)) return false;
  return (
    folder.has("conftest.py") ||
    (tests !== undefined && (folder.at(tests)?.has("conftest.py") || /\bpytest\b/.test(requirements(folder))))
  );
}

/** Django's tests need its own runner, and a folder that is no package has to be named. */
function unittestArguments(folder: Folder): string[] | undefined {
  const name = folder.find("tests", "test") ?? "";
  const tests = name && folder.has(...MANIFESTS) && !folder.has("manage.py") ? folder.at(name) : undefined;
  const first = tests?.names.find((file) => /^test.*\.py$/.test(file));
  if (!tests || !first || !/^(?:import|from) unittest\b/m.test(tests.text(first) ?? "")) return undefined;
  return ["-m", "unittest", ...(tests.has("__init__.py") ? [] : ["discover", "-s", name])];
}

function testCustoms(folder: Folder): Custom[] {
  // Without its flag, one file that could not be imported before hides every test.
  if (usesPytest(folder))
    return [{ kind: "test", label: "pytest", cmd: [...runner(folder, "pytest"), "--continue-on-collection-errors"] }];
  const args = unittestArguments(folder);
  return args ? [{ kind: "test", label: "unittest", cmd: [...runner(folder, "python3"), ...args] }] : [];
}

function customs(folder: Folder): Custom[] {
  const mypy = mypyArguments(folder);
  const ruff = ruffOf(folder);
  const pyright = toolsOf(folder)?.pyright || folder.has("pyrightconfig.json");
  const custom = (kind: Custom["kind"], tool: string, args: string[] = []): Custom[] => [
    { kind, label: tool, cmd: [...runner(folder, tool), ...args] },
  ];
  return [
    ...(mypy ? custom("types", "mypy", mypy) : []),
    ...(pyright ? custom("types", "pyright") : []),
    // A configuration with `fix = true` makes a plain `ruff check` rewrite files.
    ...(ruff ? custom("lint", "ruff", ["check", "--no-fix", ...(ruff["fix-only"] ? ["--no-fix-only"] : [])]) : []),
    ...testCustoms(folder),
  ];
}

export const python: Ecosystem = {
  name: "python",
  manifests: MANIFESTS,
  customs,
  hazard([program, ...args], folder) {
    if (program === "pytest" && /\bpytest-(?:playwright|selenium|splinter)\b/.test(requirements(folder)))
      return "drives a browser";
    if (program !== "ruff" || args[0] === "format" || args.includes("--no-fix") || args.includes("--diff"))
      return undefined;
    const ruff = folder.lineage.map(ruffOf).find(Boolean);
    return ruff?.fix || ruff?.["fix-only"] ? "rewrites files" : undefined;
  },
  testsProse: (folder) =>
    /--doctest-glob|markdown-docs|\b(?:mktestdocs|sybil|pytest-examples)\b/.test(settings(folder)),
};
