import { relative } from "node:path";
import type { Custom, Ecosystem } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { installer } from "./python-install.ts";
import { MANIFESTS, packagesOf, Ruff, requirements, runner, settings, toolsOf } from "./python-setup.ts";
import { isDjango, testCustoms } from "./python-tests.ts";

const ruffOf = perFolder((folder) => {
  const file = folder.find(".ruff.toml", "ruff.toml");
  return file ? folder.manifest(file, "toml", Ruff) : toolsOf(folder)?.ruff;
});

function mypyArguments(folder: Folder): string[] | undefined {
  const section = settings(folder)
    .split(/^(?=\[)/m)
    .find((part) => part.startsWith("[mypy]"));
  const table = toolsOf(folder)?.mypy;
  if (section === undefined && !table) return undefined;
  const keys = section?.match(/^\w+/gm) ?? Object.keys(table ?? {});
  if (keys.some((key) => /^(?:files|packages|modules)$/.test(key))) return [];
  if (folder.has("src")) return ["src"];
  // The scripts and examples around a package are seldom typed.
  const packages = packagesOf(folder).map(({ path }) => relative(folder.path, path));
  return packages.length > 0 ? packages : ["."];
}

function customs(folder: Folder): Custom[] {
  const mypy = mypyArguments(folder);
  const ruff = ruffOf(folder);
  const pyright = toolsOf(folder)?.pyright || folder.has("pyrightconfig.json");
  const custom = (kind: Custom["kind"], tool: string, args: string[] = []): Custom => ({
    kind,
    label: tool,
    cmd: [...runner(folder, tool), ...args],
  });
  const migrations = ["manage.py", "makemigrations", "--check", "--dry-run"];
  return [
    ...(mypy ? [custom("types", "mypy", mypy)] : []),
    ...(pyright ? [custom("types", "pyright")] : []),
    // A configuration with `fix = true` makes a plain `ruff check` rewrite files.
    ...(ruff ? [custom("lint", "ruff", ["check", "--no-fix", ...(ruff["fix-only"] ? ["--no-fix-only"] : [])])] : []),
    ...(isDjango(folder) ? [{ ...custom("lint", "python3", migrations), name: "migrations" }] : []),
    ...testCustoms(folder),
  ];
}

export const python: Ecosystem = {
  name: "python",
  language: "python",
  manifests: MANIFESTS,
  installer,
  launcher: (folder, program) =>
    /^(?:python|unittest|manage|django)/.test(program) ? undefined : runner(folder, program),
  customs,
  hazard([program, ...args], folder) {
    if (program === "pytest" && /\bpytest-(?:playwright|selenium|splinter)\b/.test(requirements(folder)))
      return "drives a browser";
    if (program !== "ruff" || args[0] === "format" || args.includes("--no-fix") || args.includes("--diff"))
      return undefined;
    const ruff = folder.lineage.map(ruffOf).find(Boolean);
    return ruff?.fix || ruff?.["fix-only"] ? "rewrites files" : undefined;
  },
};
