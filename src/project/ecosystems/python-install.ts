import { basename, join } from "node:path";
import * as v from "valibot";
import type { Installer } from "../ecosystem.ts";
import type { Folder } from "../folder.ts";
import { Table } from "../formats/manifest.ts";
import { packagesOf, requirements } from "./python-setup.ts";

const MANAGERS: Record<string, string[]> = {
  "uv.lock": ["uv", "sync"],
  "poetry.lock": ["poetry", "install"],
  "pdm.lock": ["pdm", "install"],
  Pipfile: ["pipenv", "install", "--dev"],
};
const FOR_TESTS = ["test", "tests", "testing", "dev"];
const NOT_FOUND = /(?:No module named|library stub for module named) ["']?(\w+)/;

const Pyproject = v.object({
  project: v.optional(v.object({ "optional-dependencies": Table })),
  "dependency-groups": Table,
});

function pipArguments(folder: Folder): string[] {
  const { project, "dependency-groups": groups = {} } = folder.manifest("pyproject.toml", "toml", Pyproject) ?? {};
  const extra = FOR_TESTS.find((name) => name in (project?.["optional-dependencies"] ?? {}));
  const group = FOR_TESTS.find((name) => name in groups);
  const apart = folder.at("requirements")?.names.map((name) => join("requirements", name)) ?? [];
  const files = [...folder.names, ...apart].filter((name) =>
    /^(?:(?:dev|test)[-_])?requirements(?:[-_/](?:dev|tests?|base|default))?\.txt$/.test(name),
  );
  return [
    ...(project || folder.has("setup.py") ? ["-e", extra ? `.[${extra}]` : "."] : []),
    ...(group && !extra ? ["--group", group] : []),
    ...files.flatMap((file) => ["-r", file]),
  ];
}

/** A new virtual environment has pip, and `uv run` makes an empty one. */
function hasPackages(folder: Folder): boolean {
  const versions = folder.at(join(folder.find(".venv", "venv") ?? ".venv", "lib"))?.children ?? [];
  const names = versions.flatMap((version) => version.at("site-packages")?.names ?? []);
  return names.some((name) => /^(?!pip-|setuptools-|wheel-).*\.dist-info$/.test(name));
}

function pipCommands(project: Folder, [program = ""]: string[]): string[][] {
  const args = pipArguments(project);
  if (args.length === 0) return [];
  const venv = project.find(".venv", "venv");
  const named = /^(\.?venv)\/bin\//.exec(program)?.[1];
  // A check that takes its program from PATH would not see a new environment.
  const pip = named ? [`${named}/bin/pip`] : ["python3", "-m", "pip"];
  return [...(named && named !== venv ? [["python3", "-m", "venv", named]] : []), [...pip, "install", ...args]];
}

export function installer(project: Folder, cmd: string[]): Installer | undefined {
  const locks = Object.keys(MANAGERS);
  const folder = project.lineage.find((above) => above.has(...locks)) ?? project;
  const manager = MANAGERS[folder.find(...locks) ?? ""];
  const commands = manager ? [manager] : pipCommands(project, cmd);
  if (commands.length === 0) return undefined;
  const isMissing = !project.lineage.some(hasPackages);
  // A package is often named after its module, with `py` or `python-` before it.
  const declares = (module: string): boolean =>
    new RegExp(`(?:^|["'])\\s*(?:py|python-)?${module.replaceAll("_", "[-_]")}(?![\\w-])`, "im").test(
      requirements(project),
    ) || packagesOf(project).some(({ path, dir }) => basename(path) === module && /(?:^|\/)src\//.test(dir));
  return {
    folder,
    commands,
    isMissing,
    programs: commands.at(-1)?.[0] === "python3" ? "PATH" : "checkout",
    explains(line) {
      // Where `a.b` is missing, `a` has been found.
      const module = isMissing && !/named ["']?\w+\.\w/.test(line) ? NOT_FOUND.exec(line)?.[1] : undefined;
      return module !== undefined && declares(module);
    },
  };
}
