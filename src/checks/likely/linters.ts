// How each linter is given only some files, so that it still passes over those that its settings ignore.

import { posix } from "node:path";
import type { Folder } from "../../project/folder.ts";

/** Paths count from the command's folder. */
export interface Linter {
  /** The options whose value is the next word, and those that have none. After any other, a word cannot be told. */
  takesValue: RegExp;
  flags: RegExp;
  /** With such an option it looks at other files than its operands, or does other work. */
  refuses?: RegExp;
  /** The subcommands that come before its operands. */
  verbs?: RegExp;
  /** What it looks at when it is given nothing. */
  byDefault?: string;
  /** Whether it would take this file up when it meets it in a folder. */
  takes(file: string, folder: Folder, options: string[]): boolean;
  /** The arguments in place of its operands. Undefined if there are none that are safe. */
  only(files: string[], folder: Folder, options: string[]): string[] | undefined;
}

const WEB = /\.(?:[cm]?[jt]sx?|jsonc?|css|vue|svelte|astro|graphql|html)$/;
const PYTHON_SETTINGS = ["pyproject.toml", "setup.cfg", "tox.ini", ".flake8", ".pylintrc", "pylintrc", "pylintrc.toml"];

const settingsOf = (folder: Folder, names: string[]): string =>
  folder.lineage.flatMap((above) => names.map((name) => (above.has(name) && above.text(name)) || "")).join("\n");

/** For tools that apply their exclusions only to what they find themselves. It errs towards leaving a file out. */
function mayBeExcluded(file: string, settings: string, options: string[]): boolean {
  const setting = /(?:exclude|ignore(?:[-_]pa\w+)?|skip-(?:dirs|files))\s*[=: ](.*(?:\n[ \t]+.*|\n[()|].*)*)/g;
  const values = [...`${settings}\n${options.join(" ")}`.matchAll(setting)].map(([, value]) => value);
  const words = values.join(" ").match(/[A-Za-z]\w+/g) ?? [];
  return /(?:^|\/)\.\w/.test(file) || words.some((word) => file.replace(/\.\w+$/, "").includes(word));
}

const isFlatEslint = (folder: Folder): boolean =>
  folder.lineage.some(({ names }) => names.some((name) => name.startsWith("eslint.config.")));

const eslint: Linter = {
  takesValue:
    /^(?:-[cfo]|--(?:config|ext|format|output-file|max-warnings|ignore-pa\w+|cache-(?:location|strategy|file)|rule|rulesdir|plugin|parser(?:-options)?|env|global|flag|concurrency|resolve-plugins-relative-to))$/,
  flags: /^--(?:cache|quiet|color|report-unused-disable-directives|exit-on-fatal-error)$/,
  refuses: /^--(?:stdin|print-config|suppress|prune)/,
  byDefault: ".",
  takes(file, folder, options) {
    // A flat configuration says by itself which files are linted, and passes over the others.
    if (isFlatEslint(folder)) return true;
    const extensions = options
      .join(" ")
      .match(/(?<=--ext[ =])\S+/g)
      ?.flatMap((list) => list.split(",")) ?? ["js"];
    return extensions.some((extension) => file.endsWith(`.${extension.replace(/^\./, "")}`));
  },
  only(files, folder) {
    const version = folder.lineage.map((above) => above.text("node_modules/eslint/package.json")).find(Boolean);
    if (isFlatEslint(folder) && /"version": "(?:9|\d\d|8\.5[1-9])/.test(version ?? ""))
      return ["--no-warn-ignored", ...files];
    // Older versions warn of an ignored file that is named, but not of one that a glob matches.
    const globs = files.filter((file) => /^[\w./-]+$/.test(file)).map((file) => file.replace(/\w$/, "[$&]"));
    return globs.length === files.length ? ["--no-error-on-unmatched-pattern", ...globs] : undefined;
  },
};

const prettier: Linter = {
  takesValue: /^--(?:config|ignore-path|plugin|log-?level|cache-(?:location|strategy)|end-of-line)$/,
  flags: /^(?:-[clu]|--(?:check|list-different|cache|ignore-unknown))$/,
  refuses: /^--(?:parser|stdin-filepath)$/,
  takes: (file) => WEB.test(file) || /\.(?:mdx?|ya?ml|scss|less)$/.test(file),
  only: (files) => ["--ignore-unknown", ...files],
};

const biome: Linter = {
  takesValue: /^--(?:config-path|max-diagnostics|diagnostic-level|reporter|colors|only|skip)$/,
  flags: /^--(?:error-on-warnings|verbose)$/,
  refuses: /^--(?:changed|staged|since|stdin-file-path)$/,
  verbs: /^(?:check|ci|lint|format)$/,
  byDefault: ".",
  takes: (file) => WEB.test(file),
  only: (files, _, options) => [
    ...(options.includes("--no-errors-on-unmatched") ? [] : ["--no-errors-on-unmatched"]),
    ...files,
  ],
};

const ruff: Linter = {
  takesValue: /^--(?:config|(?:extend-)?(?:select|ignore|exclude)|output-format|target-version|line-length)$/,
  flags: /^(?:-[qn]|--(?:check|diff|quiet|preview|force-exclude|show-fixes|exit-non-zero-on-fix))$/,
  verbs: /^(?:check|format)$/,
  byDefault: ".",
  takes: (file) => /\.pyi?$/.test(file),
  only(files, folder, options) {
    const table = /\[tool\.ruff\].*?(?:\n\[|$)/s.exec(settingsOf(folder, ["pyproject.toml"]))?.[0];
    const hasOwnChoice = /^include\s*=/m.test(`${table}\n${settingsOf(folder, ["ruff.toml", ".ruff.toml"])}`);
    return hasOwnChoice ? undefined : [...(options.includes("--force-exclude") ? [] : ["--force-exclude"]), ...files];
  },
};

const takesPython: Linter["takes"] = (file, folder, options) =>
  file.endsWith(".py") && !mayBeExcluded(file, settingsOf(folder, PYTHON_SETTINGS), options);

const flake8: Linter = {
  takesValue: /^(?:-j|--(?:(?:extend-)?(?:select|ignore|exclude)|max-[\w-]+|jobs|format))$/,
  flags: /^--(?:count|statistics|show-source)$/,
  refuses: /^--(?:(?:append-)?config|filename)$/,
  byDefault: ".",
  takes: takesPython,
  only: (files) => files,
};

const pylint: Linter = {
  takesValue: /^(?:-[jdef]|--(?:jobs|disable|enable|ignore[\w-]*|output-format|load-plugins))$/,
  flags: /^(?:-E|--errors-only)$/,
  refuses: /^--(?:rcfile|fail-under)$/,
  takes: (file, folder, options) =>
    takesPython(file, folder, options) && !!folder.at(posix.dirname(file))?.has("__init__.py"),
  // A few files may score lower than all together.
  only: (files, folder) => (/^fail[-_]under\s*=\s*\d\b/m.test(settingsOf(folder, PYTHON_SETTINGS)) ? undefined : files),
};

const black: Linter = {
  takesValue: /^(?:-[lt]|--(?:line-length|target-version|(?:extend-|force-)?exclude))$/,
  flags: /^(?:-[qS]|--(?:check|diff|quiet|color|preview))$/,
  refuses: /^--(?:config|include)$/,
  takes: takesPython,
  only: (files) => files,
};

/** Whether `./...` surely has this file's folder as a package. Named by itself, a folder that is none is an error. */
function isInGoPackage(file: string, folder: Folder): boolean {
  const home = folder.at(posix.dirname(file));
  const moduleOf = (one: Folder): Folder | undefined => one.lineage.find((above) => above.has("go.mod"));
  if (!home || !file.endsWith(".go") || /(?:^|\/)(?:testdata\/|vendor\/|[_.])/.test(file)) return false;
  // A suffix may name a system, or mark a test.
  const isAlwaysBuilt = (name: string): boolean =>
    /^[^_.]+\.go$/.test(name) && !/^\/\/ ?(?:go:|\+)build|^import "C"/m.test(home.text(name) ?? "");
  return moduleOf(home) === moduleOf(folder) && home.names.some(isAlwaysBuilt);
}

const goPackages = (files: string[]): string[] => [...new Set(files.map((file) => `./${posix.dirname(file)}`))];

const go: Linter = {
  takesValue: /^--?(?:o|tags|mod|vettool|[a-z]+flags)$/,
  flags: /^--?(?:v|race|trimpath|all)$/,
  refuses: /^-C$/,
  verbs: /^(?:vet|build)$/,
  takes: isInGoPackage,
  // Given one command alone, `go build` would write its binary.
  only: (files, _, options) =>
    options.includes("build") && !options.includes("/dev/null")
      ? options.some((one) => /^-o\b/.test(one))
        ? undefined
        : ["-o", "/dev/null", ...goPackages(files)]
      : goPackages(files),
};

const GOLANGCI_SETTINGS = ["yml", "yaml", "toml", "json"].map((extension) => `.golangci.${extension}`);

const golangci: Linter = {
  takesValue: /^(?:-[EDj]|--(?:enable|disable|timeout|build-tags|concurrency|out-format))$/,
  flags: /^(?:-v|--(?:verbose|fast))$/,
  refuses: /^(?:-c|--config)$/,
  verbs: /^run$/,
  byDefault: "./...",
  takes: (file, folder, options) =>
    isInGoPackage(file, folder) &&
    !/(?:^|\/)(?:third_party|examples|Godeps|builtin)\//.test(file) &&
    !mayBeExcluded(file, settingsOf(folder, GOLANGCI_SETTINGS).replaceAll("exclude-dirs", "skip-dirs"), options),
  only: goPackages,
};

export const LINTERS = new Map(
  Object.entries({ eslint, prettier, biome, ruff, flake8, pylint, black, go, "golangci-lint": golangci }),
);
