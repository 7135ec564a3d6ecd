// Where a Python project keeps its tests, and what runs them.

import { basename, relative } from "node:path";
import type { Custom } from "../ecosystem.ts";
import type { Folder } from "../folder.ts";
import { MANIFESTS, packagesOf, requirements, runner, settings, toolsOf } from "./python-setup.ts";

const MAX_DEPTH = 3;
const MAX_SAMPLES = 3;
const TEST_FILE = /^test(?!ing\.).*\.py$|_test\.py$/;
const TEST_FOLDER = /^(?:tests?|testing)$/;

/** The first file with tests under a folder. */
interface Suite {
  root: Folder;
  folder: Folder;
  file: string;
  text: string;
}

function suiteIn(root: Folder, maxDepth = MAX_DEPTH): Suite | undefined {
  let level = [root];
  for (let depth = 0; depth <= maxDepth; depth++) {
    for (const folder of level) {
      for (const file of folder.names.filter((name) => TEST_FILE.test(name)).slice(0, MAX_SAMPLES)) {
        const text = folder.text(file) ?? "";
        if (/\bdef test|^(?:import|from) (?:unittest|pytest)\b/m.test(text)) return { root, folder, file, text };
      }
    }
    level = level.flatMap(({ children }) => children).filter(({ path }) => /^[a-z]\w*$/i.test(basename(path)));
  }
  return undefined;
}

/** Tests lie in a folder of their own, inside the packages, or else beside the manifest. */
function suitesOf(project: Folder): Suite[] {
  const roots = [...project.children.filter(({ path }) => TEST_FOLDER.test(basename(path))), ...packagesOf(project)];
  const suites = roots.flatMap((root) => suiteIn(root) ?? []);
  return suites.length > 0 ? suites : [suiteIn(project, 0) ?? []].flat();
}

function configuresPytest(folder: Folder): boolean {
  if (toolsOf(folder)?.pytest || folder.has("pytest.ini", ".pytest.ini", "pytest.toml")) return true;
  return /^\[(?:tool:)?pytest\]/m.test(settings(folder)) || (folder.has(...MANIFESTS) && folder.has("conftest.py"));
}

function needsPytest(project: Folder, { root, folder, text }: Suite): boolean {
  if (root.has("conftest.py") || folder.has("conftest.py")) return true;
  return /(?<![\w-])pytest\b/.test(requirements(project)) || /^(?:import pytest|from pytest|def test)/m.test(text);
}

function unittestArguments(project: Folder, { root, folder, file }: Suite): string[] {
  const isInSrc = relative(project.path, root.path).startsWith("src/");
  // Such a package of tests sets itself up before it runs.
  if (TEST_FOLDER.test(basename(folder.path)) && folder.has("__main__.py") && !isInSrc)
    return ["-m", relative(project.path, folder.path).replaceAll("/", ".")];
  // Discovery goes down through packages only, so any other folder has to be named.
  const plain = folder.lineage.find((above) => above === project || !above.has("__init__.py")) ?? project;
  const options = [
    ...(plain === project ? [] : ["-s", relative(project.path, plain.path)]),
    ...(file.startsWith("test") ? [] : ["-p", "*_test.py"]),
  ];
  return ["-m", "unittest", ...(options.length > 0 ? ["discover", ...options] : [])];
}

export const isDjango = (folder: Folder): boolean =>
  folder.has("manage.py") && !/\bflask/i.test(folder.text("manage.py") ?? "");

export function testCustoms(project: Folder): Custom[] {
  const test = (label: string, program: string, args: string[]): Custom[] => [
    { kind: "test", label, cmd: [...runner(project, program), ...args] },
  ];
  // Without its flag, one file that could not be imported before hides every test.
  const pytest = (paths: string[]): Custom[] => test("pytest", "pytest", ["--continue-on-collection-errors", ...paths]);
  if (configuresPytest(project)) return pytest([]);
  const suites = project.has(...MANIFESTS) ? suitesOf(project) : [];
  const [first] = suites;
  if (isDjango(project) && !/\bpytest-django\b/.test(requirements(project))) {
    // A run that was stopped leaves its test database, and the next would ask whether to delete it.
    return first || suiteIn(project) ? test("django", "python3", ["manage.py", "test", "--noinput"]) : [];
  }
  if (!first) return [];
  if (!suites.some((suite) => needsPytest(project, suite)))
    return test("unittest", "python3", unittestArguments(project, first));
  // Beside a package that holds its tests there are often examples and benchmarks, which pytest would collect too.
  const isInPackage = suites.some(({ root }) => packagesOf(project).includes(root));
  return pytest(isInPackage ? suites.map(({ root }) => relative(project.path, root.path)) : []);
}
