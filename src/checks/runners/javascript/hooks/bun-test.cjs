// Works out the arguments for one start of `bun test`, and prints them for the shim as shell code.
// Bun runs this outside the project, with the start's directory, its name and its arguments.

const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join, relative, resolve } = require("node:path");
const { only, otherWorktrees } = require("./settings.json");

const TAKES_VALUE =
  /^(?:-[trcde]|--(?:timeout|rerun-each|retry|seed|coverage-(?:reporter|dir)|test-name-pattern|grep|reporter(?:-[\w-]+)?|max-concurrency|path-ignore-patterns|parallel-delay|files-from|shard|timings|environment|globals|preload|require|import|env-file|cwd|define|loader|conditions|tsconfig-override))$/;
const TEST_FILE = /[._](?:test|spec)\.[cm]?[jt]sx?$/;

const [directory, name, ...args] = process.argv.slice(2);

/** Each option is one word, or two with its value. */
const options = [];
const filters = [];
for (let index = args.indexOf("test") + 1; index < args.length; index++) {
  const word = args[index];
  if (!word.startsWith("-")) filters.push(word);
  else options.push(TAKES_VALUE.test(word) ? [word, args[++index] ?? ""] : [word]);
}
const valuesOf = (option) =>
  options.flatMap(([word, value]) => (word.split("=")[0] === option ? [value ?? word.slice(option.length + 1)] : []));

const cwd = resolve(directory, valuesOf("--cwd").at(-1) ?? ".");
const configFile = resolve(cwd, valuesOf("--config").at(-1) || "bunfig.toml");
// biome-ignore lint/style/noRestrictedGlobals: This file only runs in Bun.
const { TOML, Glob } = Bun;
const config = (existsSync(configFile) && TOML.parse(readFileSync(configFile, "utf8")).test) || {};
const flagged = valuesOf("--path-ignore-patterns");
const ignored = flagged.length > 0 ? flagged : [config.pathIgnorePatterns ?? []].flat();

function wouldRun(file) {
  const path = relative(cwd, file);
  const folders = path.split("/").map((_, index, steps) => steps.slice(0, index + 1).join("/"));
  if (ignored.some((pattern) => folders.some((folder) => new Glob(pattern).match(folder)))) return false;
  const isFoundUnder = (folder) =>
    TEST_FILE.test(file) && !/(?:^|\/)(?:\.[^/]+|node_modules)\//.test(relative(resolve(cwd, folder), file));
  const arePaths = filters.some((filter) => /^\.{0,2}\//.test(filter));
  if (arePaths) return filters.some((filter) => resolve(cwd, filter) === file || isFoundUnder(filter));
  return isFoundUnder(config.root ?? ".") && (filters.length === 0 || filters.some((filter) => path.includes(filter)));
}

const canNarrow = only && valuesOf("--shard").length + valuesOf("--files-from").length === 0;
const files = canNarrow ? only.filter(wouldRun) : filters;
const hasNothingToRun = canNarrow && files.length === 0;

const inside = otherWorktrees.map((top) => relative(cwd, top)).filter((path) => !path.startsWith(".."));
const ignoring = inside.length > 0 ? [...ignored, ...inside.map((path) => `${path}/**`)] : [];

// Bun writes one report. Where the project asks for it, the shim takes a copy.
const ownReport = valuesOf("--reporter-outfile").at(-1) ?? config.reporter?.junit;
const report = join(__dirname, `${name}.xml`);
const words = [
  ...args.slice(0, args.indexOf("test") + 1),
  ...options.filter(([word]) => !(only && word.startsWith("--coverage"))).flat(),
  ...(ownReport ? [] : ["--reporter=junit", `--reporter-outfile=${report}`]),
  ...ignoring.map((pattern) => `--path-ignore-patterns=${pattern}`),
  ...files,
];

writeFileSync(join(__dirname, `${name}.start`), JSON.stringify({ cwd, hasNothingToRun: Boolean(hasNothingToRun) }));
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
console.log(
  hasNothingToRun
    ? "exit 0"
    : `own_report=${quoted(ownReport ? resolve(cwd, ownReport) : "")}; set -- ${words.map(quoted).join(" ")}`,
);
