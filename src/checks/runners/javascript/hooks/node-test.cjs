// Starts `node --test` again with one more reporter, since Node has read its options before any preload runs.

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const { join, relative, resolve } = require("node:path");

const MAJOR = Number.parseInt(process.versions.node, 10);
const COVERAGE = /^--(?:experimental-test-coverage|test-coverage-(?:lines|branches|functions)=.*)$/;
const JOURNAL = "OVERSEER_MCP_JOURNAL";

let run;

const valuesOf = (option, words) =>
  words.flatMap((word, index) => {
    if (word === option) return [words[index + 1]];
    return word.startsWith(`${option}=`) ? [word.slice(option.length + 1)] : [];
  });

/** Node wants a destination for each reporter as soon as there are two. */
function reporterOptions() {
  const words = [...(process.env.NODE_OPTIONS ?? "").split(" "), ...process.execArgv];
  const reporters = valuesOf("--test-reporter", words).length;
  const destinations = valuesOf("--test-reporter-destination", words).length;
  const usual = MAJOR >= 23 || process.stdout.isTTY ? "spec" : "tap";
  return [
    ...(reporters === 0 ? [`--test-reporter=${usual}`] : []),
    ...(reporters <= 1 && destinations === 0 ? ["--test-reporter-destination=stdout"] : []),
    `--test-reporter=${join(__dirname, "reporter.cjs")}`,
    "--test-reporter-destination=stdout",
  ];
}

/** Node 20 searches folders. Under one named `test`, every script counts. */
function search(path, isUnderTest = path.endsWith("/test")) {
  return fs.readdirSync(path, { withFileTypes: true }).flatMap((entry) => {
    const inner = join(path, entry.name);
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : search(inner, isUnderTest || undefined);
    const isTest = isUnderTest ? /\.[cm]?js$/ : /^(?:test(?:-.+)?|.+[._-]test)\.[cm]?js$/;
    return isTest.test(entry.name) ? [inner] : [];
  });
}

/** The files that Node would run for these arguments. */
function filesOf(args) {
  if (!fs.globSync) {
    const paths = (args.length > 0 ? args : ["."]).map((path) => resolve(path));
    return paths.flatMap((path) => (fs.statSync(path, { throwIfNoEntry: false })?.isDirectory() ? search(path) : path));
  }
  const endings = process.features.typescript ? "js,mjs,cjs,ts,mts,cts" : "js,mjs,cjs";
  const patterns = args.length > 0 ? args : [`**/{test,test/**/*,test-*,*[._-]test}.{${endings}}`];
  // Node 22 calls this function experimental, and this process only waits for the real one.
  process.removeAllListeners("warning");
  return fs.globSync(patterns, { exclude: (name) => name === "node_modules" }).map((path) => resolve(path));
}

function narrowed(args) {
  const isSharded = valuesOf("--test-shard", process.execArgv).length > 0;
  if (isSharded || (!run.isPart && run.settings.otherWorktrees.length === 0)) return args;
  const all = filesOf(args);
  const selected = all.filter(run.isSelected);
  if (selected.length === 0 && (run.isPart || all.length > 0)) run.endWithNothingToRun();
  if (selected.length === all.length) return args;
  // Since Node 21 an argument is a pattern.
  const literal = (path) => (fs.globSync ? path.replace(/[*?[\](){}]/g, "[$&]") : path);
  return selected.map((path) => literal(relative(".", path)));
}

function startAgain() {
  run.begin();
  const files = narrowed(process.argv.slice(1));
  const options = process.execArgv.filter((word) => !(run.isPart && COVERAGE.test(word)));
  const args = [...options, ...reporterOptions(), "--require", __filename, ...files];
  const env = { ...process.env, [JOURNAL]: run.journal };
  const { status, signal } = spawnSync(process.execPath, args, { stdio: "inherit", env });
  if (signal) process.kill(process.pid, signal);
  process.exit(status ?? 1);
}

/** Node takes a file that calls `process.exit(0)` for a pass, and says nothing of the tests that it cut off. */
function watchForEarlyExit(journal) {
  const file = process.argv[1];
  const { exit } = process;
  process.exit = (...args) => {
    const isNodesOwn = /^.*\n.*\n.*node:internal/.test(new Error().stack);
    const error = "It called process.exit(), so some of its tests may not have run.";
    if (!isNodesOwn && !(args[0] ?? process.exitCode))
      fs.appendFileSync(journal, `${JSON.stringify({ kind: "fault", file, error })}\n`);
    return exit.apply(process, args);
  };
}

if (process.env[JOURNAL] && process.env.NODE_TEST_CONTEXT) {
  watchForEarlyExit(process.env[JOURNAL]);
  delete process.env[JOURNAL];
}

exports.attach = () => {
  if (!process.execArgv.includes("--test") || process.env.NODE_TEST_CONTEXT) return;
  run = require("./run.cjs");
  startAgain();
};
